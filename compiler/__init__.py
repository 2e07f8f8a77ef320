"""Rule files go in; a bundle comes out, or a `CompileError` that lists every mistake.

The stages are `sources` (read and parse), `resolve` (names and modes), `lower` and `clauses`
(expressions and rules to checked IR), and `emit` (a program and a database for each mode).
"""

from stipule.compiler.pipeline import compile_path, compile_text, recompile

__all__ = ["compile_path", "compile_text", "recompile"]
