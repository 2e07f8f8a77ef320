"""A compiled bundle and a reply go in; findings, repairs and safe text come out.

Nothing here imports Lark, and nothing here knows a mode, a code or a drug.
"""
