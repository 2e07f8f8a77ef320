"""The checks that are quick enough for each keystroke: all that need no Hyperscan."""

from collections.abc import Iterator
from dataclasses import replace

from stipule.compiler.analysis.drafts import Draft, draft
from stipule.compiler.analysis.lints import proven_warnings
from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import BRACED, Node
from stipule.lsp.marks import Mark, marks_of, place_of
from stipule.lsp.mentions import mention_at, times_written
from stipule.lsp.symbols import Symbols
from stipule.lsp.workspace import File, Snapshot
from stipule.runtime.diagnostics import Diagnostic

_LISTING_SECONDS = 30


def check(snapshot: Snapshot, file: File) -> list[Mark]:
    """Mark a file's syntax errors, the compiler's other errors, and its warnings."""
    drafted = draft(snapshot, file.name)
    seen = {scope.node.place.source.name for scope in drafted.file.visible()}
    errors = [error for name in sorted(seen) for error in snapshot.file(name).parsed.errors]
    errors += [mistake for mistake in drafted.mistakes if not _is_aftermath(mistake, snapshot)]
    unused = [node for node in drafted.sound.unused if _is_unused(node, snapshot, drafted, errors)]
    warnings = proven_warnings(replace(drafted.sound, unused=unused), [file.name])
    return marks_of([*errors, *warnings, *_untested(file)], snapshot, drafted.file)


def _is_aftermath(mistake: Diagnostic, snapshot: Snapshot) -> bool:
    """Tell whether a mistake only comes of how the parser got past a syntax error."""
    if mistake.width == 0:
        return True  # it is about an empty token that stands in for a missing one
    file = snapshot.file(mistake.file)
    start, broken = place_of(mistake, file.source).start, [file.parsed.tree]
    while broken:
        node = broken.pop()
        if node.kind not in (*BRACED, "start"):
            return True
        inner = (child for child in node.children if child.broken)
        broken += (child for child in inner if child.place.start <= start <= child.place.end)
    return False


def _is_unused(node: Node, snapshot: Snapshot, drafted: Draft, errors: list[Diagnostic]) -> bool:
    """Second-guess the compiler, which knows neither faulty uses nor the files that import this."""
    file, top = snapshot.file(node.place.source.name), drafted.file.node
    if node.broken or (node in top.children and not top.all("mode")):
        return False  # a file with no mode is there to be imported
    mention = mention_at(file, node.tokens[0].place.start)
    if mention is None or (errors and times_written(node.name, file.source.text) > 1):
        return False
    others = snapshot.readable(snapshot.workspace.rule_files(_LISTING_SECONDS))
    users = [other for other in others if other is not file and node.name in other.source.text]
    if not users:
        return True
    found = Symbols(snapshot, [file, *users]).references(mention)
    return all(each.place.source is file.source for each in found)


def _untested(file: File) -> Iterator[Diagnostic]:
    for node in file.parsed.tree.walk():
        is_sound_rule = node.kind == "rule" and not node.broken
        if is_sound_rule and not {"passes", "fails"} & {c.keywords[0] for c in node.children}:
            message, hint = f"{node.name} has no examples", 'add `passes "…"` and `fails "…"`'
            yield node.tokens[0].place.diagnose(message, hint, "hint", code=Code.NO_EXAMPLES)
