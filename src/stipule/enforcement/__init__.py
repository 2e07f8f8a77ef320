"""A path or a model's `generate` goes in; loaded rules, or a reply that keeps them, come out.

This is the one layer that may call the compiler and both gates, and it imports each on first use.
"""
