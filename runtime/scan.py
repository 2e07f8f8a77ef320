"""Take one reply through the scan and the kernel."""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import hyperscan

from stipule.runtime.calls import read_calls
from stipule.runtime.context import LAYOUT_ONLY, MAX_TEXT_BYTES, Context, check_references
from stipule.runtime.encoding import encode_blocks, encode_text
from stipule.runtime.errors import BundleError, InputError, StipuleError, wrong_type
from stipule.runtime.excerpts import printable
from stipule.runtime.given import missing, spelled
from stipule.runtime.kernel._glue import borrow_ascii, on_match
from stipule.runtime.kernel._kernel import ffi, lib
from stipule.runtime.program import NONE, UNITS, table_length
from stipule.runtime.result import MAX_FINDINGS
from stipule.runtime.spec import ModeSpec

# From here on, a copy of the text costs more than the calls that avoid one.
_LARGE = 1 << 15
_HAS_BARE = lib.STIPULE_HAS_BARE

_read, _judge, _unpack = lib.stipule_read, lib.stipule_judge, ffi.unpack
_needs_more = lib.stipule_needs_more


class Span(NamedTuple):
    """A stretch of a text, in code points. For a term, `tag` is its index in its list."""

    start: int
    end: int
    tag: int


class Scan:
    """One text as a mode has read it. Spans are computed only when they are asked for.

    It owns a Hyperscan scratch and a kernel workspace, and serves one thread at a time. At the end
    of a `with` block it goes back to its mode for the next text, unless an exception broke it off.
    """

    __slots__ = (
        *("_bare_matches", "_data", "_first", "_given", "_idle", "_looks_anywhere", "_matches"),
        *("_needs", "_schemas", "_second", "_unknown", "spec", "text", "workspace"),
    )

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
        # For each database, its `scan` and a scratch; and where the reports on each form go.
        self._first, self._second = (
            None if each is None else (each.scan, hyperscan.Scratch(each)) for each in databases
        )
        lists = (ffi.addressof(workspace, name) for name in ("matches", "bare_matches"))
        self._matches, self._bare_matches = (int(ffi.cast("uintptr_t", at)) for at in lists)
        self.spec, self._looks_anywhere = spec, spec.looks_anywhere
        # The kernel borrows these until the next reply.
        self._data = self._unknown = b""
        self.text, self._idle, self._needs = "", idle, needs
        # What each of the kernel's sets holds. It keeps its index of a value that does not change.
        self._given: dict[tuple[str, int], object] = dict.fromkeys(spec.givens)
        if spec.schemas:
            self._schemas = workspace.owner = ffi.new_handle(_schema_checks(spec))
            workspace.misfit = lib.misfit

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, _: object, __: object) -> None:
        if failure is None:
            self._idle.append(self)

    def read(self, text: str, context: Context, whole: bool = False) -> None:
        """Segment and scan a reply. A `whole` scan also finds context that no match asks for."""
        self.text, attaches = text, context.blocks is not None or context.tool_calls is not None
        data: Any
        try:
            data = str.encode(text) if len(text) < _LARGE or attaches else _in_place(text)
        except (TypeError, UnicodeEncodeError):
            data = encode_text(text)
        if attaches:
            data = self._attach(data, context)
        if self._given or context.given is not None:
            self._give(context)
        size = len(data)
        if size > MAX_TEXT_BYTES:
            raise InputError(f"the reply is over the limit of {MAX_TEXT_BYTES >> 20} MB")
        self._data = data
        view_size = _read(self.workspace, data, size, self._looks_anywhere)
        if view_size < 0:
            raise _out_of_memory()
        view, bare = data, None
        if view_size or size >= _LARGE:
            view = _view(self.workspace.view, view_size % _HAS_BARE - 1 if view_size else size)
            if view_size > _HAS_BARE and (size := lib.stipule_read_bare(self.workspace)):
                bare = _view(self.workspace.bare, size)
        if self._first is not None:
            scan, scratch = self._first
            try:
                scan(view, on_match, 0, self._matches, scratch)
                if bare is not None:
                    scan(bare, on_match, 0, self._bare_matches, scratch)
                if self._second is not None and (whole or _needs_more(self.workspace)):
                    scan, scratch = self._second
                    for form, reports in ((view, self._matches), (bare, self._bare_matches)):
                        if form is not None:
                            scan(form, on_match, 0, reports, scratch)
            except MemoryError:
                raise _out_of_memory() from None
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
                raise _out_of_memory()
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
                    raise _out_of_memory()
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
            raise _out_of_memory()
        return _unpack(self.workspace.output, size) if size else b""

    def report(self, levels: bytes, edits: bool = False) -> bytes:
        """Run the rules. `Result` and `records_in` read what this returns."""
        size = _judge(self.workspace, levels, MAX_FINDINGS, edits)
        return _unpack(self.workspace.output, size) if size > 0 else self._output(size)

    def settle(self, levels: bytes) -> tuple[int, bool]:
        """For a reply that is still arriving: how much is safe, and whether an error is certain."""
        if (settled := lib.stipule_settle(self.workspace, levels)).safe < 0:
            raise _out_of_memory()
        return settled.safe, bool(settled.blocked)

    def fact_ids(self) -> list[str]:
        """List the cited fact ids, in plain form."""
        return self._output(lib.stipule_fact_ids(self.workspace)).decode().split()

    def spans(self, name: str) -> list[Span]:
        """List the spans of a name that the mode exposes, from left to right."""
        return self.select(self.spec.exposed[name])

    def starts(self, name: str) -> set[int]:
        """Give the places where the spans of an exposed name start."""
        return {span.start for span in self.spans(name)}

    def texts(self, name: str) -> list[str]:
        """Give the text of each span of an exposed name."""
        return [self.text[start:end] for start, end, _ in self.spans(name)]

    def select(self, node: int) -> list[Span]:
        """List the spans of one node of the program."""
        size = lib.stipule_select(self.workspace, node, lib.STIPULE_NODE)
        return _spans(self._output(size)) if size else []

    def unit(self, name: str) -> list[Span]:
        """List the spans of a built-in unit."""
        size = lib.stipule_select(self.workspace, UNITS.index(name), lib.STIPULE_UNIT)
        return _spans(self._output(size))

    def whole_input(self) -> str:
        """Give the text with the blocks and tool calls that follow it, each between line feeds."""
        return bytes(self._data).decode("utf-8", "surrogatepass")

    def select_in_input(self, node: int) -> list[Span]:
        """List the spans of one node by their places in `whole_input`."""
        size = lib.stipule_select(self.workspace, node, lib.STIPULE_NODE_IN_INPUT)
        return _spans(self._output(size))

    def measure(self, units: int, value: int) -> list[float]:
        """Give the value of one node on each span of another."""
        output = self._output(lib.stipule_measure(self.workspace, units, value))
        return list(memoryview(output).cast("d"))


def _view(text: Any, size: int) -> Any:
    if size < 0:
        raise _out_of_memory()
    return (_unpack if size < _LARGE else ffi.buffer)(text, size)


def _schema_checks(spec: ModeSpec) -> list[Callable[[bytes], str]]:
    from stipule.runtime.schemas import misfit, validator_of

    return [partial(misfit, validator_of(schema)) for schema in spec.schemas]


def _misfit(owner: Any, schema: int, json: Any, size: int, reason: Any) -> int:
    """Answer the kernel. Whatever goes wrong, the JSON does not fit."""
    try:
        why = ffi.from_handle(owner)[schema](_unpack(json, size))
    except BaseException:  # no exception can cross the kernel
        why = "it could not be checked"
    if not why:
        return 0
    data = printable(why).encode()[: lib.STIPULE_LONGEST_REASON]
    ffi.memmove(reason, data, len(data))
    return len(data)


ffi.def_extern("misfit")(_misfit)


def _in_place(text: str) -> Any:
    return str.encode(text) if (view := borrow_ascii(text)) is None else ffi.from_buffer(view)


def _spans(output: bytes) -> list[Span]:
    words = iter(memoryview(output).cast("I"))
    return [tuple.__new__(Span, triple) for triple in zip(words, words, words, strict=True)]


def _out_of_memory() -> StipuleError:
    return StipuleError("there is not enough memory to check this reply")
