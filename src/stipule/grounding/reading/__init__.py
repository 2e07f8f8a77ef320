"""Turn a response, a query or a passage into sentences, phrases and values."""
