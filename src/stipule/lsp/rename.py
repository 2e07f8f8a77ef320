"""Rename a definition, a group, a mode or a code, so that the rules mean what they meant."""

import re
from collections.abc import Iterator

from stipule.compiler.analysis.examples import OWN_OPTIONS
from stipule.compiler.analysis.lower import BUILT_IN, JSON_KINDS, SHARES
from stipule.compiler.analysis.templates import OF_THE_FINDING
from stipule.compiler.sources import BUILTIN
from stipule.grammar.syntax import Node, Place
from stipule.grammar.words import keywords, syntax_of
from stipule.lsp.mentions import Mention, mention_at, times_written
from stipule.lsp.symbols import Symbols
from stipule.lsp.workspace import File, Snapshot
from stipule.runtime.errors import InputError
from stipule.runtime.spec import mode_key

_RESERVED = {*BUILT_IN, *JSON_KINDS, *SHARES, *OF_THE_FINDING, *OWN_OPTIONS}


def renamable(snapshot: Snapshot, file: File, offset: int) -> Mention:
    """Give the mention under the cursor, or say why it cannot be renamed."""
    mention = mention_at(file, offset)
    if mention is None or mention.kind in ("file", "builtin file"):
        raise InputError("there is no name here to rename")
    _references(Symbols(snapshot, [file]), mention)
    return mention


def rename(snapshot: Snapshot, file: File, offset: int, new: str) -> list[tuple[Place, str]]:
    """List the edits, in all the files of the workspace."""
    mention = renamable(snapshot, file, offset)
    if new == mention.name:
        return []
    _check_spelling(mention, new)
    symbols = Symbols(snapshot, [file, *snapshot.readable(snapshot.workspace.rule_files())])
    found = _references(symbols, mention)
    for other in _clashes(symbols, found, new):
        raise InputError(f"`{new}` is already in use: {_where(other.place)}")
    _check_nothing_is_hidden(symbols, found)
    return [(each.place, _replacement(each, new)) for each in found]


def _where(place: Place) -> str:
    return f"{place.source.path}, line {place.line}"


def _references(symbols: Symbols, mention: Mention) -> list[Mention]:
    declaration, name = symbols.declaration(mention), mention.name
    if declaration is None:
        reason = "is built in" if name in _RESERVED else "has no single declaration"
        raise InputError(f"`{name}` {reason}, so it cannot be renamed")
    found = symbols.references(mention)
    for each in found:
        if each.place.source.name.startswith(BUILTIN):
            raise InputError(
                f"`{name}` is built in ({_where(each.place)}), so it cannot be renamed"
            )
    if declaration.kind == "block":
        raise InputError(f"`{name}` is the tag that replies have; a new name would not find it")
    return found


def _check_spelling(mention: Mention, new: str) -> None:
    if not re.fullmatch(syntax_of("NAME"), new):
        raise InputError(f"`{new}` is no name: use letters, digits, _ and -, with a letter first")
    if new in keywords():
        raise InputError(f"`{new}` is a keyword; choose another name")
    if mention.kind == "name" and new in _RESERVED:
        raise InputError(f"`{new}` is a built-in name; choose another")


def _clashes(symbols: Symbols, found: list[Mention], new: str) -> Iterator[Mention | Node]:
    """Give what already has the new name, where it would meet the renamed one."""
    kind = found[0].kind
    if kind == "code":
        related = symbols.related({each.holder for each in found})
        yield from (other for other in symbols.spelled(kind, new) if other.holder in related)
        return
    declared = next(each for each in found if each.declares)
    if kind == "mode":
        yield from _modes_called(symbols, declared.statement, new)
    # A scope that sees the declaration must not see another of the new name.
    home = symbols.scopes[declared.holder]
    seeing = (seen for s in symbols.scopes.values() if home in (seen := set(s.visible())))
    nearby = {scope.node for seen in seeing for scope in seen}
    yield from (m for m in symbols.spelled(kind, new) if m.declares and m.holder in nearby)


def _modes_called(symbols: Symbols, mode: Node, new: str) -> Iterator[Node]:
    """The files of a folder are loaded together, and modes' names ignore letter case."""
    folder = mode.place.source.name.rpartition("/")[0]
    for other in symbols.scopes:
        if other.kind == "mode" and other is not mode:
            aliases = [token.text for alias in other.all("alias") for token in alias.tokens]
            is_beside = other.place.source.name.rpartition("/")[0] == folder
            if is_beside and mode_key(new) in map(mode_key, [other.name, *aliases]):
                yield other


def _check_nothing_is_hidden(symbols: Symbols, found: list[Mention]) -> None:
    """A use of the name behind a syntax error would be left as it is."""
    homes = {each.place.source for each in found}
    for file in symbols.files:
        seen = {scope.node.place.source for scope in symbols.scopes[file.parsed.tree].visible()}
        for word in file.parsed.skipped if seen & homes else ():
            if times_written(found[0].name, word.text):
                place = Place(file.source, word.start, word.end)
                raise InputError(f"mend the syntax error first: {_where(place)}")


def _replacement(mention: Mention, new: str) -> str:
    node = mention.statement
    if mention.declares and node.kind == "tool" and len(node.tokens) == 1:
        return f'{new} = "{mention.name}"'  # the calls still have the old name
    return new
