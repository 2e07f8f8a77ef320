"""Find and read rule files and term lists, and remember them for the bundle."""

import os
import posixpath
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import TypeVar

from stipule.compiler.problems import mistake
from stipule.grammar.diagnostics import Code
from stipule.grammar.parser import parse
from stipule.grammar.syntax import Node, Place, Source
from stipule.io.files import read_text
from stipule.runtime.builtin import RULES_FOLDER
from stipule.runtime.errors import InputError, did_you_mean

BUILTIN = "builtin:"
MAX_SOURCE_CHARACTERS = 8 << 20
_PACKS = "packs/"  # imported by their names alone

_T = TypeVar("_T")


def builtin_names() -> list[str]:
    """List what `import builtin` takes."""
    paths = Path(RULES_FOLDER).rglob("*.stip")
    return sorted(path.relative_to(RULES_FOLDER).with_suffix("").as_posix() for path in paths)


def source_of(name: str, path: str, text: str) -> Source:
    """Give a file's text the form in which it is compiled. Its lines stay the same lines."""
    if len(text) > MAX_SOURCE_CHARACTERS:
        raise InputError(f"{path} is over the limit of {MAX_SOURCE_CHARACTERS:,} characters")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Source(name, path, text)


class Sources:
    """The files of one compilation, by names that don't depend on where they lie.

    They come from `folder`, if there is one, and from `given`. With `sealed`, even the built-in
    files come from `given`, so a bundle is rebuilt from exactly what it was made of.
    """

    def __init__(
        self, folder: str | None, given: Mapping[str, str] | None = None, *, sealed: bool = False
    ) -> None:
        self._folder, self._given, self._sealed = folder, given or {}, sealed
        self.read_so_far: dict[str, str] = {}

    def read(self, name: str) -> Source:
        """Read one file."""
        path = os.path.normpath(os.path.join(self._folder or "", name))
        if name in self._given:
            text = self._given[name]
        elif name.startswith(BUILTIN) and not self._sealed and ".." not in name:
            path, text = (
                name,
                read_text(os.path.join(RULES_FOLDER, name[len(BUILTIN) :].lstrip("/")), "utf-8"),
            )
        elif self._folder is not None:
            text = read_text(path)
        else:
            raise InputError(f"cannot read {name}: these rules have no folder to read files from")
        source = source_of(name, path, text)
        self.read_so_far[name] = source.text
        return source

    def parse(self, source: Source) -> Node:
        """Parse a rule file that was read here."""
        return parse(source)

    def remembered(self, key: Hashable, work: Callable[[], _T]) -> _T:
        """Do work that `key` determines. An editor's sources keep it for the next keystroke."""
        return work()

    def builtin_modes(self) -> list[str]:
        """List the built-in files that `extends` finds by a mode's name."""
        if not self._sealed:
            return builtin_names()
        stored = (name for name in self._given if name.startswith(BUILTIN))
        return [name.removeprefix(BUILTIN).removesuffix(".stip") for name in stored]

    def builtin(self, name: str, place: Place) -> str:
        """Name a built-in file."""
        files = self.builtin_modes()
        known = {file.removeprefix(_PACKS): file for file in files}
        if (file := known.get(bare := name.removesuffix(".stip"), bare)) not in files:
            hint = did_you_mean(name, known) or f"there are: {', '.join(known)}"
            raise mistake(
                place, f"no built-in file is called `{name}`", hint, code=Code.UNREADABLE_FILE
            )
        return f"{BUILTIN}{file}.stip"


def beside(place: Place, path: str) -> str:
    """Name the file that `path` means when it is written at `place`."""
    writer = place.source.name
    prefix = BUILTIN if writer.startswith(BUILTIN) else ""
    folder = posixpath.dirname(writer.removeprefix(prefix))
    return prefix + posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))


def at_place(place: Place, read: Callable[[], Source]) -> Source:
    """Read a file, and blame `place` if that fails."""
    try:
        return read()
    except InputError as error:
        raise mistake(
            place,
            str(error),
            "a path starts from the folder of this file",
            code=Code.UNREADABLE_FILE,
        ) from None
