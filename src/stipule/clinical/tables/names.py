"""The names of drugs or conditions, and the groups that each belongs to."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from stipule.clinical.tables.rows import TableRow
from stipule.runtime.characters import plain
from stipule.runtime.errors import did_you_mean


class Entry(NamedTuple):
    """A drug, class or condition. `groups` has its own name and all that it belongs to.

    `family` has only what its own row gives, without the classes that list it as a member.
    """

    name: str
    groups: frozenset[str]
    family: frozenset[str]


def name_key(spelling: str) -> str:
    """Reduce a name to what is the same in every way of writing it."""
    folded = (spelling if spelling.isascii() else plain(spelling)).casefold()
    return folded if folded.isalnum() else "".join(filter(str.isalnum, folded))


class NameIndex(NamedTuple):
    """Names as plain data: the name for each key, and the links from a name to its groups."""

    names: dict[str, str]
    families: dict[str, list[str]]
    memberships: dict[str, list[str]]


class Names:
    """Finds the entry for any spelling."""

    def __init__(self, kind: str, index: NameIndex) -> None:
        self._kind, self.index = kind, index
        self._entries: dict[str, Entry] = {}
        self.find = lru_cache(maxsize=4096)(self._find)

    def _find(self, spelling: str) -> Entry | None:
        """Look a name up."""
        if (name := self.index.names.get(name_key(spelling))) is None:
            return None
        return self._entries.get(name) or self._entries.setdefault(name, self._entry(name))

    def find_all(self, spellings: Iterable[str]) -> list[Entry]:
        """Look names up, and keep each known entry once."""
        return list(dict.fromkeys(filter(None, map(self.find, spellings))))

    def in_cell(self, row: TableRow, column: str) -> list[str]:
        """Resolve the names in a cell. A misspelt one would be a rule that never fires."""
        names, found = self.index.names, []
        for spelling in row.items(column):
            if (name := names.get(name_key(spelling))) is None:
                hint = did_you_mean(spelling, set(names.values())) or "give it a row first"
                raise row.error(f"unknown {self._kind} `{spelling}` in `{column}`; {hint}")
            found.append(name)
        return found

    def _entry(self, name: str) -> Entry:
        _, families, memberships = self.index
        groups, waiting = {name}, [name]
        while waiting:
            member = waiting.pop()
            new = {*families.get(member, ()), *memberships.get(member, ())} - groups
            groups |= new
            waiting += new
        return Entry(name, frozenset(groups), frozenset((name, *families.get(name, ()))))


def index_names(kind: str, rows: list[TableRow], family_column: str) -> Names:
    """Index the rows of a table of names. A row that repeats a name adds to that entry."""
    index = NameIndex({}, {}, {})
    names = Names(kind, index)
    owners = [_add_spellings(index.names, row) for row in rows]
    for name, row in zip(owners, rows, strict=True):
        if family_column not in row.cells:
            for member in names.in_cell(row, "members"):
                index.memberships.setdefault(member, []).append(name)
        elif family := names.in_cell(row, family_column):
            index.families.setdefault(name, []).extend(family)
    return names


def _add_spellings(names: dict[str, str], row: TableRow) -> str:
    name = names.get(name_key(row.cells["name"]), row.cells["name"])
    if ";" in name:
        raise row.error("`name` holds one name; put the rest in `other_names`")
    for spelling in (name, *row.items("other_names")):
        if not (key := name_key(spelling)):
            raise row.error(f"the name {spelling!r:.40} has no letter or digit")
        if names.setdefault(key, name) != name:
            raise row.error(f"`{spelling}` is already a name of {names[key]}")
    return name
