"""Adapters: `Rules` and a mode go in, and a part that another framework can run comes out."""
