"""All policy: the built-in `.stip` files and tables, and the bundles built from them."""
