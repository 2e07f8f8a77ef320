"""The files that an editor sees: its buffers, and behind them the disk."""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from stipule.compiler.sources import BUILTIN, Sources, source_of
from stipule.grammar.recovery import Recovered, recover
from stipule.grammar.syntax import Node, Source
from stipule.io.files import read_text, unreadable
from stipule.runtime.builtin import RULES_FOLDER
from stipule.runtime.errors import InputError

_MOST_REMEMBERED = 2_000
_NOT_OURS = ("node_modules", "site-packages", "__pycache__")

_T = TypeVar("_T")


def name_of(path: str) -> str:
    """Name a file as the compiler will: a built-in one by its own name, any other by its path."""
    real = os.path.realpath(path)
    if real.startswith(RULES_FOLDER + os.sep):
        return BUILTIN + os.path.relpath(real, RULES_FOLDER).replace(os.sep, "/")
    return os.path.abspath(path).replace(os.sep, "/")


def path_of(name: str) -> str:
    """Give the path of a named file."""
    if name.startswith(BUILTIN):
        return os.path.join(RULES_FOLDER, name.removeprefix(BUILTIN))
    return name


def is_rule_file(name: str) -> bool:
    """Tell a rule file from a list of terms or a schema. A buffer that has no path is one."""
    return name.lower().endswith(".stip") or not os.path.splitext(name)[1]


class File:
    """One state of a file. `raw` is its text as the editor has it."""

    def __init__(self, name: str, raw: str) -> None:
        self.name, self.raw = name, raw
        self.source = source_of(name, name, raw)
        self._parsed: Recovered | None = None
        self._parsing = threading.Lock()

    @property
    def parsed(self) -> Recovered:
        """Its syntax. Every thread gets the same tree, since nodes are compared by identity."""
        with self._parsing:
            self._parsed = self._parsed or recover(self.source)
            return self._parsed


class Workspace:
    """The open buffers by their names, and what is kept from one keystroke to the next."""

    def __init__(self) -> None:
        self.folders: list[str] = []
        self.buffers: dict[str, File] = {}
        self._saved: dict[str, tuple[Hashable, File]] = {}
        self._remembered: dict[Hashable, Any] = {}
        self._listing: tuple[float, list[str]] | None = None

    def saved(self, name: str) -> File:
        """Read a file from the disk, unless it is as it was."""
        path = path_of(name)
        try:
            status = os.stat(path)
        except (OSError, ValueError) as error:
            raise unreadable(path, error) from None
        stamp = (status.st_mtime_ns, status.st_size, status.st_ino)
        if name not in self._saved or self._saved[name][0] != stamp:
            # An editor counts no column for the byte-order mark of a file that it opens.
            self._saved[name] = stamp, File(name, read_text(path).removeprefix("\ufeff"))
        return self._saved[name][1]

    def remembered(self, key: Hashable, work: Callable[[], _T]) -> _T:
        """Do some work once for each key."""
        with suppress(KeyError):
            known: _T = self._remembered[key]
            return known
        if len(self._remembered) >= _MOST_REMEMBERED:
            self._remembered.clear()
        self._remembered[key] = result = work()
        return result

    def rule_files(self, max_age: float = 0) -> list[str]:
        """Name the rule files in the folders, the open ones, and those beside an open one."""
        if not self._listing or time.monotonic() - self._listing[0] >= max_age:
            found = [name for folder in self.folders for name in _rule_files_under(folder)]
            self._listing = time.monotonic(), found
        opened = list(filter(is_rule_file, list(self.buffers)))
        nearby = {os.path.dirname(name) for name in opened if os.path.isabs(name)}
        beside = (name for folder in nearby for name in _rule_files_under(folder, deep=False))
        return sorted({*self._listing[1], *opened, *beside})


def _rule_files_under(folder: str, deep: bool = True) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [n for n in folders if deep and n[0] != "." and n not in _NOT_OURS]
        names = (n for n in files if n.lower().endswith(".stip") and n[0] != ".")
        yield from (name_of(os.path.join(parent, name)) for name in names)


class Snapshot(Sources):
    """The workspace at one moment, as the sources of a compilation."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(None)
        self.workspace = workspace
        self._files = dict(workspace.buffers)
        #: Every name that was read, or that could not be.
        self.asked_for: set[str] = set()

    def file(self, name: str) -> File:
        """Give a file, from its buffer if it has one."""
        if name not in self._files:
            self._files[name] = self.workspace.saved(name)
        return self._files[name]

    def readable(self, names: list[str]) -> Iterator[File]:
        """Give those of some files that can be read."""
        for name in names:
            with suppress(InputError):
                yield self.file(name)

    def read(self, name: str) -> Source:
        self.asked_for.add(name)
        return self.file(name).source

    def parse(self, source: Source) -> Node:
        return self.file(source.name).parsed.tree

    def remembered(self, key: Hashable, work: Callable[[], _T]) -> _T:
        return self.workspace.remembered(key, work)

    def builtin_modes(self) -> list[str]:
        return self.remembered("built-in files", super().builtin_modes)
