"""The tables of a program while it is being written."""

from array import array
from collections.abc import Iterable
from itertools import chain

from stipule.runtime.program import TABLES


class Tables:
    """Rows go in; the kernel's bytes come out."""

    def __init__(self) -> None:
        self.rows: dict[str, list[tuple[int, ...]]] = {name: [] for name in TABLES}
        self._bytes = bytearray()
        self._codes = array("I")
        self.id_steps = b""

    def count(self, table: str) -> int:
        """Give the index that the table's next row will have."""
        return len(self._codes if table == "code" else self.rows[table])

    def add(self, table: str, *row: int) -> int:
        """Add a row, and return its index."""
        self.rows[table].append(row)
        return len(self.rows[table]) - 1

    def add_string(self, text: str) -> int:
        """Add a string, and return its index."""
        start = len(self._bytes)
        # The kernel's report uses the bytes 0 and 1 as separators.
        self._bytes += text.encode().replace(b"\0", b" ").replace(b"\1", b" ")
        return self.add("string", start, len(self._bytes) - start)

    def add_codes(self, codes: Iterable[int]) -> int:
        """Add code points, and return the index of the first."""
        start = len(self._codes)
        self._codes.extend(codes)
        return start

    def to_bytes(self) -> bytes:
        """Lay the program out."""
        words = {name: array("I", [*chain.from_iterable(rows)]) for name, rows in self.rows.items()}
        words["byte"].frombytes(self._bytes + bytes(-len(self._bytes) % 4))
        words["code"] = self._codes
        words["id_step"].frombytes(self.id_steps)
        counts = array("I", (len(words[name]) // len(fields) for name, fields in TABLES.items()))
        return b"".join(part.tobytes() for part in (counts, *words.values()))
