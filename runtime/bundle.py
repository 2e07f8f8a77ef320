"""The `.stipc` file: data only, versioned and checksummed.

It is the magic bytes, a SHA-256 of all that follows, the format version and the header's length
(32 bits each, little-endian), a JSON header, and the blobs. Each mode names four, and modes may
name the same. Only the header's `roots` and `sources` are a lasting format. The blobs are a cache
for the build named in `engine`.
"""

import hashlib
import json
import struct
import sys
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from stipule.runtime import program, spec
from stipule.runtime.errors import BundleError
from stipule.runtime.operations import OPERATIONS

MAGIC = b"\x89STIPULE"
FORMAT_VERSION = 1
# Raise this when the compiler writes something else for the same source and table layout.
_COMPILER_REVISION = 2

_SPECS = (spec.ModeSpec, spec.RuleSpec, spec.CheckSpec, spec.Example, spec.Fix)
_COUNTS = struct.Struct("<II")
_BODY = len(MAGIC) + hashlib.sha256().digest_size


def digest(value: object) -> str:
    """Hash plain data to a short name."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


ENGINE = digest(
    [
        _COMPILER_REVISION,
        sys.byteorder,
        [list(program.TABLES.items()), program.UNITS, program.WORD_LISTS],
        [(name, operation.operands) for name, operation in OPERATIONS.items()],
        [list(kind.__members__) for kind in program.ENUMS.values()],
        [kind.__struct_fields__ for kind in _SPECS],
    ]
)


class CompiledMode(NamedTuple):
    """One mode's names and blobs. Its rules for input are compiled as a second one."""

    name: str
    aliases: Sequence[str]
    is_input: bool
    spec: bytes
    program: bytes
    database: bytes
    second_database: bytes  # the patterns that only give context to others

    @property
    def blobs(self) -> tuple[bytes, ...]:
        """The parts that are stored after the header."""
        return self.spec, self.program, self.database, self.second_database


class Bundle(NamedTuple):
    """Compiled modes, and the sources that they came from."""

    engine: str
    sources_hash: str
    roots: Sequence[str]
    sources: Mapping[str, str]
    modes: Sequence[CompiledMode]

    @classmethod
    def of(cls, roots: list[str], sources: dict[str, str], modes: list[CompiledMode]) -> "Bundle":
        """Bundle what this release has just compiled."""
        return cls(ENGINE, digest([roots, sources]), roots, sources, modes)

    def to_bytes(self) -> bytes:
        """Write the file's content."""
        numbers: dict[bytes, int] = {}
        modes = [
            [*mode[:3], *(numbers.setdefault(blob, len(numbers)) for blob in mode.blobs)]
            for mode in self.modes
        ]
        layout = {"modes": modes, "sizes": list(map(len, numbers))}
        header = json.dumps(self._asdict() | layout).encode()
        body = b"".join([_COUNTS.pack(FORMAT_VERSION, len(header)), header, *numbers])
        return MAGIC + hashlib.sha256(body).digest() + body

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> "Bundle":
        """Read a file's content. One from another engine comes back without modes."""
        if not data.startswith(MAGIC):
            raise BundleError(f"{name} is not a Stipule bundle")
        if hashlib.sha256(memoryview(data)[_BODY:]).digest() != data[len(MAGIC) : _BODY]:
            raise BundleError(f"{name} is damaged: its checksum is wrong; compile it again")
        try:
            version, size = _COUNTS.unpack_from(data, _BODY)
            if version != FORMAT_VERSION:
                raise BundleError(f"{name} has bundle format {version}; upgrade Stipule to read it")
            return _parse(data, _BODY + _COUNTS.size, size)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError, struct.error):
            raise BundleError(f"{name} is damaged: its header is wrong; compile it again") from None


def _parse(data: bytes, start: int, size: int) -> Bundle:
    at = start + size
    header, modes = json.loads(data[start:at]), []
    texts = [header["sources_hash"], *header["roots"], *header["sources"].values()]
    if header["engine"] == ENGINE:
        bounds = pairwise(accumulate(header["sizes"], initial=at))
        blobs = [data[begin:end] for begin, end in bounds]
        for name, aliases, is_input, *numbers in header["modes"]:
            modes.append(CompiledMode(name, aliases, bool(is_input), *(blobs[n] for n in numbers)))
            texts += [name, *aliases]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("a name or source is no string")
    return Bundle(
        header["engine"], header["sources_hash"], header["roots"], header["sources"], modes
    )
