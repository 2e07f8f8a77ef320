"""A client's request for a model goes in; replies that passed every gate come out."""
