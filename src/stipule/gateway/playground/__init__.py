"""The page on which rules and replies are tried (`static/`), and its routes."""
