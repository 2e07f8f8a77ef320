"""Syntax trees go in; checked rules come out, with their mistakes and warnings."""
