"""Point at rule files: where a rule was written, and what the compiler warns of."""

import os

from stipule.cli.output.ci_formats import Annotation
from stipule.grammar.diagnostics import code_of
from stipule.runtime.bundle import MAGIC
from stipule.runtime.diagnostics import Diagnostic
from stipule.runtime.engine import Engine

_BUILTIN = "builtin:"


def is_source(path: str | None) -> bool:
    """Tell rule files from a bundle and from the built-in rules."""
    if path is None or not os.path.isfile(path):
        return path is not None and os.path.isdir(path)
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) != MAGIC


def file_of(name: str, loaded_from: str | None) -> str:
    """Turn the name that a file has in its rules into a path for a person."""
    if loaded_from is None or name.startswith(_BUILTIN) or not is_source(loaded_from):
        return name
    folder = loaded_from if os.path.isdir(loaded_from) else os.path.dirname(loaded_from)
    return os.path.normpath(os.path.join(folder, name))


def warnings_of(rules: Engine, loaded_from: str | None) -> list[Diagnostic]:
    """List the compiler's warnings on loaded rules."""
    from stipule.compiler.analysis.lints import lint
    from stipule.compiler.pipeline import sources_in

    found = lint(*sources_in(rules.bundle))
    return [warning._replace(file=file_of(warning.file, loaded_from)) for warning in found]


def annotation_of(diagnostic: Diagnostic, code: str) -> Annotation:
    """Give a diagnostic the form that SARIF and GitHub take."""
    file, line, column, width, source_line, message, hint, severity = diagnostic
    end = max(column + 1, min(column + width, len(source_line) + 1))
    said = message + (hint and f"; {hint}") + f" [{code_of(diagnostic)}]"
    return Annotation(code, severity, said, file, line, (column, line, end))
