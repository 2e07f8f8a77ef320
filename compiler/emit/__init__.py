"""A checked mode goes in; its program, database and description come out."""
