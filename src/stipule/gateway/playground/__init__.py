"""The page on which rules and replies are tried, and its routes."""
