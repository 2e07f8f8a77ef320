"""The text of a `.stip` file goes in; its syntax tree comes out."""
