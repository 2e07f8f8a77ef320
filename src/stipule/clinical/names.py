"""The names of drugs or conditions, and the groups that each belongs to."""

from collections.abc import Iterable
from typing import NamedTuple

from stipule.clinical.table_rows import TableRow
from stipule.runtime.characters import plain
from stipule.runtime.errors import did_you_mean


class Entry(NamedTuple):
    """A drug, class or condition. `groups` has its own name and all that it belongs to."""

    name: str
    groups: frozenset[str]


def name_key(spelling: str) -> str:
    """Reduce a name to what is the same in every way of writing it."""
    folded = (spelling if spelling.isascii() else plain(spelling)).casefold()
    return folded if folded.isalnum() else "".join(filter(str.isalnum, folded))


class Names:
    """Finds the entry for any spelling. A row that repeats a name adds to that entry."""

    def __init__(self, kind: str, rows: list[TableRow], parents_column: str) -> None:
        self._kind = kind
        self._names: dict[str, str] = {}
        for row in rows:
            self._add(row)
        parents: dict[str, set[str]] = {name: set() for name in self._names.values()}
        for row in rows:
            name = self._names[name_key(row.cells["name"])]
            if parents_column in row.cells:
                parents[name] |= self.in_cell(row, parents_column)
            else:
                for member in self.in_cell(row, "members"):
                    parents[member].add(name)
        entries = {name: Entry(name, _reachable(name, parents)) for name in parents}
        self._entries = {key: entries[name] for key, name in self._names.items()}

    def _add(self, row: TableRow) -> None:
        name = self._names.get(name_key(row.cells["name"]), row.cells["name"])
        if ";" in name:
            raise row.error("`name` holds one name; put the rest in `other_names`")
        for spelling in (name, *row.items("other_names")):
            if not (key := name_key(spelling)):
                raise row.error(f"the name {spelling!r:.40} has no letter or digit")
            if self._names.setdefault(key, name) != name:
                raise row.error(f"`{spelling}` is already a name of {self._names[key]}")

    def in_cell(self, row: TableRow, column: str) -> frozenset[str]:
        """Resolve the names in a cell. A misspelt one would be a rule that never fires."""
        found = set()
        for spelling in row.items(column):
            if (name := self._names.get(name_key(spelling))) is None:
                hint = did_you_mean(spelling, set(self._names.values())) or "give it a row first"
                raise row.error(f"unknown {self._kind} `{spelling}` in `{column}`; {hint}")
            found.add(name)
        return frozenset(found)

    def find(self, spelling: str) -> Entry | None:
        """Look a name up."""
        return self._entries.get(name_key(spelling))

    def find_all(self, spellings: Iterable[str]) -> list[Entry]:
        """Look names up, and keep each known entry once."""
        return list(dict.fromkeys(filter(None, map(self.find, spellings))))


def _reachable(name: str, parents: dict[str, set[str]]) -> frozenset[str]:
    found, waiting = {name}, [name]
    while waiting:
        new = parents[waiting.pop()] - found
        found |= new
        waiting += new
    return frozenset(found)
