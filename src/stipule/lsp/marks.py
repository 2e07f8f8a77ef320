"""What is underlined in a file, and how a mistake in another file is shown in this one."""

from typing import NamedTuple

from stipule.compiler.analysis.names import Scope
from stipule.grammar.diagnostics import code_of
from stipule.grammar.syntax import Place, Source
from stipule.lsp.mentions import mentions_in
from stipule.lsp.symbols import file_named
from stipule.lsp.workspace import Snapshot
from stipule.runtime.diagnostics import Diagnostic


class Mark(NamedTuple):
    """A diagnostic by its offsets. `origin` is a file's name and two offsets, if it lies there."""

    start: int
    end: int
    severity: str
    code: str
    message: str
    origin: tuple[str, int, int] | None = None


def place_of(diagnostic: Diagnostic, source: Source) -> Place:
    """Find a diagnostic in its source."""
    line_start = sum(len(line) + 1 for line in source.lines[: diagnostic.line - 1])
    start = min(line_start + diagnostic.column - 1, len(source.text))
    if source.text[start : start + 1] in ("", "\n") and start > line_start:
        return Place(source, start - 1, start)  # an editor underlines nothing past a line's end
    return Place(source, start, min(start + diagnostic.width, len(source.text)))


def marks_of(found: list[Diagnostic], snapshot: Snapshot, file: Scope) -> list[Mark]:
    """Mark the diagnostics in a file, and the first error of any other where that comes in."""
    own, marks = file.node.place.source, []
    elsewhere: dict[str, list[Diagnostic]] = {}
    for each in found:
        if each.file == own.name:
            place = place_of(each, own)
            marks.append(Mark(place.start, place.end, each.severity, code_of(each), _said(each)))
        elif each.severity == "error":
            elsewhere.setdefault(each.file, []).append(each)
    for name, (first, *others) in elsewhere.items():
        place, origin = _entry_of(name, snapshot, file), place_of(first, snapshot.file(name).source)
        more = f" (and {len(others)} more)" if others else ""
        message = f"{name.rpartition('/')[2]}, line {first.line}{more}: {_said(first)}"
        where = (name, origin.start, origin.end)
        marks.append(Mark(place.start, place.end, "error", code_of(first), message, where))
    return marks


def _said(diagnostic: Diagnostic) -> str:
    return diagnostic.message + (diagnostic.hint and f"; {diagnostic.hint}")


def _entry_of(name: str, snapshot: Snapshot, file: Scope) -> Place:
    """Find the `import` through which a file sees another, or else its first `extends`."""
    leading = {
        outer.node.place.source.name
        for outer in file.outer
        if any(scope.node.place.source.name == name for scope in outer.visible())
    }
    for mention in mentions_in(snapshot.file(file.node.place.source.name)):
        if mention.statement.kind == "import" and file_named(snapshot, mention) in leading:
            return mention.place
    parents = (mode.tokens[1].place for mode in file.node.all("mode") if len(mode.tokens) > 1)
    return next(parents, Place(file.node.place.source, 0, 0))


def carried_over(marks: list[Mark], old: str, new: str) -> list[Mark]:
    """Move marks to where their text stands after an edit. Drop those whose text has changed."""
    moved = []
    for mark in marks:
        text, shift = old[mark.start : mark.end], len(new) - len(old)
        for start in (mark.start, mark.start + shift):  # the edit was after it, or before it
            if start >= 0 and new.startswith(text, start):
                moved.append(mark._replace(start=start, end=start + len(text)))
                break
    return moved
