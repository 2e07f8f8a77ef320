"""A request goes into each handler, and a response comes out."""
