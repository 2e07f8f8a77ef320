"""Findings go in; text for a terminal or for CI comes out."""
