"""Offer what may stand at the cursor: the grammar's keywords, and the names that are in scope."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lsprotocol.types import CompletionItemKind as Icon

from stipule.compiler.analysis.clauses import FIXES
from stipule.compiler.analysis.examples import OWN_OPTIONS
from stipule.compiler.analysis.lower import CHECKSUMS, JSON_KINDS, PARTS, SHARES
from stipule.compiler.analysis.names import DEFINITIONS, Scope
from stipule.compiler.analysis.templates import OF_THE_FINDING
from stipule.compiler.sources import beside
from stipule.grammar.parser import spelling
from stipule.grammar.recovery import all_starters, expected_after
from stipule.grammar.syntax import Node, Place
from stipule.grammar.words import Word, keywords, words_in
from stipule.lsp.hover import glossary, heading_of
from stipule.lsp.mentions import SCOPES, TEMPLATES
from stipule.lsp.symbols import Symbols, rules_of
from stipule.lsp.workspace import File, Snapshot, path_of
from stipule.runtime.spec import SEVERITIES

_OPEN_PLACEHOLDER = re.compile(r"(?<!\\u)(?<!\{)(?:\{\{)*\{[^{}]*$")
_NEW_NAME_AFTER = {*DEFINITIONS, "stems", "mode", "rules", "error", "warning", "repair"}
_FIXED_WORDS_AFTER: dict[str, Iterable[str]] = {"to": SEVERITIES, "fix": FIXES, "by": CHECKSUMS}
_MORE_WORDS_AFTER = {"is": [*JSON_KINDS, "one of"], "first": [*SHARES], "last": [*SHARES]}


class Offer(NamedTuple):
    """One thing that may be written. The best come first."""

    label: str
    icon: Icon
    detail: str = ""
    doc: str = ""


def complete(snapshot: Snapshot, file: File, offset: int) -> tuple[int, list[Offer]]:
    """Give the offset at which the word being typed starts, and what it may become."""
    text, tree = file.source.text, file.parsed.tree
    top = max((node.place.start for node in tree.children if node.place.start < offset), default=0)
    words = [w for w in words_in(text, top, len(text), comments=True) if w.start < offset]
    start = offset - _name_length(text[text.rfind("\n", 0, offset) + 1 : offset])
    inside = words[-1] if words and _is_inside(words[-1], offset) else None
    words = [w for w in words if w.end <= start and w.kind != "COMMENT" and w is not inside]
    scope = _scope_at(Symbols(snapshot, [file]), tree, offset)
    if inside and inside.text[0] == '"':
        typed = Place(file.source, inside.start + 1, offset)
        before = words[-1].text if words else ""
        if before in TEMPLATES and _OPEN_PLACEHOLDER.search(typed.text):
            finding = _plain(OF_THE_FINDING if before == "message" else ())
            return start, _distinct([*finding, *_names(scope)])
        return typed.start + typed.text.rfind("/") + 1, list(_paths(snapshot, before, typed))
    if inside:
        return start, []

    accepted = expected_after(file.source, words)
    names = list(_for_name(snapshot, scope, words)) if "NAME" in accepted else []
    if not words or "\n" in text[words[-1].end : start]:
        # After a whole statement, a new line most often starts the next.
        leading = accepted & all_starters()
        if "RBRACE" in accepted or "$END" in accepted:
            return start, _distinct([*_keywords(leading), *_keywords(accepted)])
    return start, _distinct([*names, *_keywords(accepted)])


def _name_length(line: str) -> int:
    return next(
        (at for at, c in enumerate(reversed(line)) if not (c.isalnum() or c in "_-")), len(line)
    )


def _is_inside(word: Word, offset: int) -> bool:
    """Tell whether the cursor is in a string, a pattern or a comment."""
    if word.kind in ("STRING", "REGEX"):
        return offset < word.end
    return word.kind in ("COMMENT", "STRAY") and offset <= word.end


def _scope_at(symbols: Symbols, holder: Node, offset: int) -> Scope:
    for node in holder.all(*SCOPES):
        is_open = not node.place.text.endswith("}") or offset < node.place.end
        following = (n.place.start for n in holder.children if n.place.start >= node.place.end)
        is_before_next = offset <= next(following, offset)
        if node.place.start < offset and is_open and is_before_next and node in symbols.scopes:
            return _scope_at(symbols, node, offset)
    return symbols.scopes[holder]


def _distinct(offers: list[Offer]) -> list[Offer]:
    first: dict[str, Offer] = {}
    for offer in offers:
        first.setdefault(offer.label, offer)
    return [offer for offer in first.values() if offer.label]


def _plain(labels: Iterable[str], icon: Icon = Icon.EnumMember) -> list[Offer]:
    return [Offer(label, icon) for label in labels]


def _keywords(terminals: set[str]) -> list[Offer]:
    words = sorted(filter(str.isidentifier, map(spelling, terminals & set(keywords().values()))))
    return [Offer(word, Icon.Keyword, "", glossary()["keywords"].get(word, "")) for word in words]


def _declared(nodes: Iterable[Node], icon: Icon) -> list[Offer]:
    return [Offer(node.name, icon, heading_of(node), node.doc) for node in nodes]


def _visible(scope: Scope, *kinds: str) -> list[Node]:
    return [node for seen in scope.visible() for node in seen.node.all(*kinds)]


def _names(scope: Scope) -> list[Offer]:
    built_in = (Offer(n, Icon.Constant, "built in", doc) for n, doc in glossary()["names"].items())
    return [*_declared(_visible(scope, *DEFINITIONS), Icon.Variable), *built_in]


def _for_name(snapshot: Snapshot, scope: Scope, words: list[Word]) -> Iterable[Offer]:
    """Offer the names of the kind that the words before the cursor call for."""
    last, leader = words[-1].text, _list_leader(words)
    if last in _NEW_NAME_AFTER or last == ".":
        return []
    if last in _FIXED_WORDS_AFTER:
        return _plain(_FIXED_WORDS_AFTER[last])
    if last == "extends":
        modes = (node for node in _visible(scope, "mode") if node.name != words[-2].text)
        return [*_declared(modes, Icon.Class), *_built_in_modes(snapshot)]
    if leader == "use":
        groups = (node for node in _visible(scope, "group") if node is not scope.node)
        return _declared(groups, Icon.Module)
    if leader in ("set", "unless"):
        return _declared(rules_of(scope), Icon.Event)
    if leader == "reprompt":
        return _plain(["max_tokens", "temperature"])
    if leader in ("passes", "fails"):
        values = _declared(_visible(scope, "given", "tool"), Icon.Variable)
        return [*values, *_plain([*OWN_OPTIONS, "unknown_tool"])]
    if leader in ("terms", "stems"):
        return _declared(_visible(scope, "terms"), Icon.Variable)
    parts = [f"{part} of" for part in PARTS]
    return [*_names(scope), *_plain([*_MORE_WORDS_AFTER.get(last, []), *parts])]


def _list_leader(words: list[Word]) -> str:
    """Give the keyword that opened the statement at the cursor."""
    return next((word.text for word in reversed(words) if word.keyword in all_starters()), "")


def _built_in_modes(snapshot: Snapshot) -> list[Offer]:
    def find() -> list[Offer]:
        files = (
            snapshot.file(f"builtin:{n}.stip") for n in snapshot.builtin_modes() if "/" not in n
        )
        return _declared((m for file in files for m in file.parsed.tree.all("mode")), Icon.Class)

    return snapshot.remembered("built-in modes", find)


def _paths(snapshot: Snapshot, keyword: str, typed: Place) -> Iterator[Offer]:
    """Offer the next part of a file's path."""
    if keyword == "builtin":
        names = [name.removeprefix("packs/") for name in snapshot.builtin_modes()]
        yield from _plain((n for n in names if "/" not in n and "/" not in typed.text), Icon.File)
    elif keyword in ("import", "file", "fits"):
        folder = path_of(beside(typed, typed.text.rpartition("/")[0]))
        _, folders, files = next(os.walk(folder), ("", [], []))
        files = [name for name in files if name.lower().endswith(".stip") == (keyword == "import")]
        own = path_of(typed.source.name)
        for names, icon in ((files, Icon.File), (folders, Icon.Folder)):
            shown = (n for n in sorted(names) if n[0] != "." and os.path.join(folder, n) != own)
            yield from _plain(shown, icon)
