"""Convert between offsets in a file's source and the protocol's positions."""

import re
from bisect import bisect_right

from lsprotocol import types
from pygls.workspace import PositionCodec

from stipule.lsp.workspace import File


class Positions:
    """The lines of one file, in the units that the client chose.

    pygls's own documents also end a line at a form feed or U+2028, and editors don't.
    """

    def __init__(self, file: File, codec: PositionCodec) -> None:
        self._text, self._width = file.source.text, codec.client_num_units
        self._starts = [0, *(found.end() for found in re.finditer("\n", self._text))]
        # The source has lost the byte-order mark, which some clients send and count.
        self._mark = self._width("\ufeff") if file.raw.startswith("\ufeff") else 0

    def position(self, offset: int) -> types.Position:
        """Give the position of an offset."""
        line = bisect_right(self._starts, offset) - 1
        before = self._text[self._starts[line] : offset]
        units = len(before) if before.isascii() else self._width(before)
        return types.Position(line, units + (0 if line else self._mark))

    def range(self, start: int, end: int) -> types.Range:
        """Give the range between two offsets."""
        return types.Range(self.position(start), self.position(end))

    def offset(self, position: types.Position) -> int:
        """Give the offset of a position. One past the end of its line means that end."""
        if position.line >= len(self._starts):
            return len(self._text)
        at = self._starts[position.line]
        units = position.character - (0 if position.line else self._mark)
        while units > 0 and self._text[at : at + 1] not in ("", "\n"):
            units -= self._width(self._text[at])
            at += 1
        return at
