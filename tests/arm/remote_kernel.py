"""This end of `driver.c`: a kernel in another process, whose scans are made here."""

import struct
from array import array
from subprocess import Popen

import hyperscan

from stipule.runtime.bundle import CompiledMode
from stipule.runtime.encoding import encode_blocks, encode_text
from stipule.runtime.kernel._kernel import lib
from stipule.runtime.spec import ModeSpec

_OPEN, _ATTACH, _READ, _JUDGE, _SELECT = range(5)
_ANSWER = 0
_HEAD = struct.Struct("<3I")


class RemoteKernel:
    def __init__(self, process: Popen[bytes]) -> None:
        self._process = process

    def open(self, compiled: CompiledMode, spec: ModeSpec) -> None:
        self._spec, self._databases = spec, {}
        for is_second, data in enumerate((compiled.database, compiled.second_database)):
            if data:
                database = hyperscan.loadb(data, hyperscan.HS_MODE_BLOCK)
                self._databases[is_second] = database, hyperscan.Scratch(database)
        self._call(_OPEN, 0, compiled.program)

    def read(self, text: str, blocks: dict | None, tool_calls: list[dict] | None) -> None:
        spec, data = self._spec, encode_text(text)
        parts = encode_blocks(blocks or {}, spec.tags)
        for call in tool_calls or ():
            tag = len(spec.tags) + spec.tool_index(call["name"])
            parts.append((tag, encode_text(f"{call['name']}\n{call['arguments']}")))
        for tag, content in parts:
            start, data = len(data) + 1, b"\n".join((data, content, b""))
            self._call(_ATTACH, tag, struct.pack("<2I", start, len(data) - 1))
        self._call(_READ, spec.looks_anywhere, data)

    def report(self, levels: bytes, edits: bool) -> bytes:
        return self._call(_JUDGE, edits, levels)

    def unit(self, index: int) -> list[tuple[int, ...]]:
        return self.select(index, lib.STIPULE_UNIT)

    def select(self, index: int, what: int = lib.STIPULE_NODE) -> list[tuple[int, ...]]:
        output = self._call(_SELECT, index, struct.pack("<I", what))
        return list(struct.iter_unpack("<3I", output))

    def _call(self, kind: int, number: int, data: bytes) -> bytes:
        while True:
            self._process.stdin.write(_HEAD.pack(kind, number, len(data)) + data)
            self._process.stdin.flush()
            head = self._process.stdout.read(_HEAD.size)
            assert head, f"the kernel ended with status {self._process.wait()}"
            kind, number, size = _HEAD.unpack(head)
            data = self._process.stdout.read(size)
            if kind == _ANSWER:
                return data
            data = self._scan(number, data)

    def _scan(self, is_second: int, text: bytes) -> bytes:
        reports = array("I")
        if is_second in self._databases:
            database, scratch = self._databases[is_second]
            database.scan(
                text, lambda signal, _, end, *__: reports.extend((signal, end)), scratch=scratch
            )
        return reports.tobytes()
