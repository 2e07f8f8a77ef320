"""Take one reply through the scan and the kernel."""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import hyperscan

from stipule.runtime.calls import read_calls
from stipule.runtime.context import LAYOUT_ONLY, Context, check_references
from stipule.runtime.encoding import encode_blocks, encode_text
from stipule.runtime.errors import BundleError, out_of_memory, wrong_type
from stipule.runtime.excerpts import printable
from stipule.runtime.given import missing, spelled
from stipule.runtime.kernel._glue import Arrivals, Scanner
from stipule.runtime.kernel._kernel import ffi, lib
from stipule.runtime.program import MAX_TEXT_BYTES, NONE, UNITS, table_length
from stipule.runtime.spec import ModeSpec

_NODE, _UNIT, _NODE_IN_INPUT = lib.STIPULE_NODE, lib.STIPULE_UNIT, lib.STIPULE_NODE_IN_INPUT
_UNITS = {name: index for index, name in enumerate(UNITS)}


class Span(NamedTuple):
    """A stretch of a text, in code points. For a term, `tag` is its index in its list."""

    start: int
    end: int
    tag: int


class Scan(Scanner):
    """One text as a mode has read it. Spans are computed only when they are asked for.

    It owns a Hyperscan scratch and a kernel workspace, and serves one thread at a time. At the end
    of a `with` block it goes back to its mode for the next text, unless an exception broke it off.
    """

    __slots__ = ("_given", "_needs", "_schemas", "_unknown", "spec", "workspace")

    def __init__(
        self,
        spec: ModeSpec,
        program: bytes,
        databases: Sequence[hyperscan.Database | None],
        needs: Container[str],
        idle: list["Scan"],
    ) -> None:
        workspace = lib.stipule_open(program, len(program))
        self.workspace = ffi.gc(workspace, lib.stipule_close)
        lengths = table_length(program, "rule"), table_length(program, "tag")
        if not workspace or lengths != (len(spec.rules), len(spec.tags)):
            raise BundleError("the bundle's rule program is damaged; compile it again")
        first, second = (
            (None, None) if each is None else (each.scan, hyperscan.Scratch(each))
            for each in databases
        )
        address = int(ffi.cast("uintptr_t", workspace))
        super().__init__(address, idle, spec.looks_anywhere, first, second)
        self.spec, self._needs = spec, needs
        self._unknown = b""  # the kernel borrows it until the next reply
        # What each of the kernel's sets holds. It keeps its index of a value that does not change.
        self._given: dict[tuple[str, int], object] = dict.fromkeys(spec.givens)
        if spec.schemas:
            self._schemas = workspace.owner = ffi.new_handle(_schema_checks(spec))
            workspace.misfit = lib.misfit

    def read(self, text: str | Arrivals, context: Context, arriving: bool = False) -> None:
        """Segment and scan a reply. One that is `arriving` is scanned for all context too."""
        data: str | bytes | Arrivals = text
        if not isinstance(text, (str, Arrivals)):
            data = encode_text(text)
        elif context.tool_calls is not None:
            data = self._attach(encode_text(text), context)
        elif context.blocks is not None:
            joined = self.with_blocks(text, context.blocks, self.spec.tags)
            data = joined or self._attach(encode_text(text), context)
        if self._given or context.given is not None:
            self._give(context)
        self.take(text, data, arriving)
        if context.references is not None or context.finish_reason is not None:
            self._inform(context)

    def _attach(self, data: bytes, context: Context) -> bytes:
        blocks, calls, spec = context.blocks, context.tool_calls, self.spec
        parts = [] if blocks is None else encode_blocks(blocks, spec.tags)
        for name, arguments in () if calls is None else read_calls(calls):
            line = encode_text(name.replace("\n", " "))
            parts.append((len(spec.tags) + spec.tool_index(name), b"\n".join((line, arguments))))
        pieces, end = [data], len(data)
        for tag, content in parts:
            start, end = end + 1, end + len(content) + 2
            pieces += (b"\n", content, b"\n")
            if end <= MAX_TEXT_BYTES and lib.stipule_attach(self.workspace, tag, start, end - 1):
                raise out_of_memory()
        return b"".join(pieces)

    def _give(self, context: Context) -> None:
        given = {} if context.given is None else context.given
        if type(given) is not dict and not isinstance(given, Mapping):
            raise wrong_type("given", "a mapping from names to values", given)
        for key, held in () if context is LAYOUT_ONLY else self._given.items():
            value: Any = given.get(key[0])
            if value is None and key[0] in self._needs:
                raise missing(key[0], given, dict(self.spec.givens))
            if type(value) not in (str, list) or value != held:
                data = spelled(key[0], value)
                if data != held and lib.stipule_give(self.workspace, key[1], data, len(data)):
                    raise out_of_memory()
                self._given[key] = value[:] if type(value) in (str, list) else data

    def _inform(self, context: Context) -> None:
        references, finish_reason = context.references, context.finish_reason
        if not isinstance(finish_reason, str | None):
            raise wrong_type("finish_reason", "a string", finish_reason)
        reasons, reason = self.spec.finish_reasons, finish_reason and finish_reason.lower()
        finish = reasons.index(reason) if reason in reasons else NONE
        self._unknown = b""
        if references is not None:
            check_references(references)
            self._unknown = bytes([fact_id not in references for fact_id in self.fact_ids()])
        lib.stipule_inform(self.workspace, finish, self._unknown, len(self._unknown))

    def _output(self, size: int) -> bytes:
        if size < 0:
            raise out_of_memory()
        return ffi.unpack(self.workspace.output, size) if size else b""

    def fact_ids(self) -> list[str]:
        """List the cited fact ids, in plain form."""
        return self._output(lib.stipule_fact_ids(self.workspace)).decode().split()

    def spans(self, name: str) -> list[Span]:
        """List the spans of a name that the mode exposes, from left to right."""
        return self.spans_of(Span, self.spec.exposed[name], _NODE)

    def starts(self, name: str) -> set[int]:
        """Give the places where the spans of an exposed name start."""
        return {span.start for span in self.spans(name)}

    def texts(self, name: str) -> list[str]:
        """Give the text of each span of an exposed name."""
        return [self.text[start:end] for start, end, _ in self.spans(name)]

    def select(self, node: int) -> list[Span]:
        """List the spans of one node of the program."""
        return self.spans_of(Span, node, _NODE)

    def unit(self, name: str) -> list[Span]:
        """List the spans of a built-in unit."""
        return self.spans_of(Span, _UNITS[name], _UNIT)

    def whole_input(self) -> str:
        """Give the text with the blocks and tool calls that follow it, each between line feeds."""
        data = self.data
        return data if isinstance(data, str) else data.decode("utf-8", "surrogatepass")

    def select_in_input(self, node: int) -> list[Span]:
        """List the spans of one node by their places in `whole_input`."""
        return self.spans_of(Span, node, _NODE_IN_INPUT)

    def measure(self, units: int, value: int) -> list[float]:
        """Give the value of one node on each span of another."""
        output = self._output(lib.stipule_measure(self.workspace, units, value))
        return list(memoryview(output).cast("d"))


def _schema_checks(spec: ModeSpec) -> list[Callable[[bytes], str]]:
    from stipule.runtime.schemas import misfit, validator_of

    return [partial(misfit, validator_of(schema)) for schema in spec.schemas]


def _misfit(owner: Any, schema: int, json: Any, size: int, reason: Any) -> int:
    """Answer the kernel. Whatever goes wrong, the JSON does not fit."""
    try:
        why = ffi.from_handle(owner)[schema](ffi.unpack(json, size))
    except BaseException:  # no exception can cross the kernel
        why = "it could not be checked"
    if not why:
        return 0
    data = printable(why).encode()[: lib.STIPULE_LONGEST_REASON]
    ffi.memmove(reason, data, len(data))
    return len(data)


ffi.def_extern("misfit")(_misfit)
