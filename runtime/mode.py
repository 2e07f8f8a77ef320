"""One compiled mode, ready to run."""

from collections.abc import Callable, Mapping
from functools import partial

import hyperscan
import msgspec

from stipule.runtime.bundle import CompiledMode
from stipule.runtime.context import NO_CONTEXT, Context, check_references, checked_phase
from stipule.runtime.errors import BundleError, InputError, StaleBundleError
from stipule.runtime.kernel._glue import Arrivals, check_plainly
from stipule.runtime.program import Level
from stipule.runtime.result import Grading, Result
from stipule.runtime.scan import Scan
from stipule.runtime.spec import ANY_TOOL, LAST_PHASE, ModeSpec, RuleSpec

INPUT_ROLES = ("user", "tool")

_LEVELS = {"off": Level.OFF, "warning": Level.WARNING, "error": Level.ERROR, "repair": Level.EDIT}
_decode_spec = msgspec.json.Decoder(ModeSpec).decode


def _levels(spec: ModeSpec, phase: int, overrides: Mapping[str, str]) -> bytes:
    def severity(rule: RuleSpec) -> str:
        early = rule.severity == "error" and phase < rule.phase
        return overrides.get(rule.code) or ("warning" if early else rule.severity)

    return bytes(_LEVELS[severity(rule)] for rule in spec.rules)


def _load_database(data: bytes) -> hyperscan.Database | None:
    try:
        database = hyperscan.loadb(data, hyperscan.HS_MODE_BLOCK) if data else None
        if database:
            hyperscan.Scratch(database)
    except hyperscan.error:
        raise StaleBundleError(
            "the bundle was built for another Hyperscan release or processor; compile it again"
        ) from None
    return database


class Mode:
    """A mode with its overrides. Threads share it, and each borrows a `Scan` for one text."""

    __slots__ = (
        *("_calls_read", "_compiled", "_gradings", "_needs", "_second"),
        *("_silent", "_usual", "check_plainly"),
        *("aliases", "database", "idle", "input", "is_input", "name", "reads_text", "spec"),
    )

    def __init__(
        self, compiled: CompiledMode, rules_hash: str, phase: int, overrides: Mapping[str, str]
    ) -> None:
        self._compiled, (self.name, self.aliases, self.is_input) = compiled, compiled[:3]
        #: The rules for what goes to the model, if there are any. The engine sets it.
        self.input: Mode | None = None
        self._silent: Mode | None = None
        self.database, self._second = map(_load_database, compiled.blobs[2:])
        try:
            self.spec = spec = _decode_spec(compiled.spec)
        except (ValueError, RecursionError):
            raise BundleError(f"the mode `{self.name}` is damaged; compile it again") from None
        codes = tuple(rule.code for rule in spec.rules)
        masks = frozenset(rule.code for rule in spec.rules if rule.fix_kind == "mask")
        self._gradings = [
            Grading(self.name, n, rules_hash, codes, _levels(spec, n, overrides), masks)
            for n in range(1, LAST_PHASE + 1)
        ]
        self._usual = self._gradings[phase - 1]
        self._needs = {name for rule in self.rules_in_force() for name in rule.needs}
        self._calls_read = {tool for rule in self.rules_in_force() for tool in rule.calls_read}
        self.reads_text = any(rule.reads_text for rule in self.rules_in_force())
        self.idle: list[Scan] = []
        self.idle.append(self.new_scan())
        #: Checks a text and its blocks in one call into C, or gives None for `check` to do it.
        self.check_plainly: Callable[[str, object], Result | None] = partial(
            check_plainly,
            [] if spec.givens else self.idle,
            Result,
            self._usual,
            self._usual.levels,
            spec.tags,
        )

    def new_scan(self) -> Scan:
        """Make one more `Scan`, for when none is idle."""
        return Scan(
            self.spec,
            self._compiled.program,
            (self.database, self._second),
            self._needs,
            self.idle,
        )

    @property
    def title(self) -> str:
        """The name, which says if these are the rules for input."""
        return self.name + " (input)" * self.is_input

    @property
    def reads_calls(self) -> bool:
        """Whether any rule names a tool, or looks into the arguments of calls."""
        return bool(self._calls_read)

    def reads_call(self, name: str) -> bool:
        """Tell whether any rule judges the calls of a tool."""
        return not self._calls_read.isdisjoint((ANY_TOOL, self.spec.tool_index(name)))

    def rules_in_force(self) -> list[RuleSpec]:
        """List the rules that are not switched off."""
        return [rule for rule, on in zip(self.spec.rules, self._usual.levels, strict=True) if on]

    def for_role(self, role: str | None) -> "Mode":
        """Give the rules for a speaker's text. Without rules for input, any input passes."""
        if role is None or role == "assistant":
            return self
        if role not in INPUT_ROLES:
            raise InputError(f"`role` must be assistant, user or tool, not {role!r:.40}")
        if self.input is None and self._silent is None:
            usual, off = self._usual, dict.fromkeys(self._usual.codes, "off")
            self._silent = Mode(self._compiled, usual.rules_hash, usual.phase, off)
        return self.input or self._silent or self

    def grading(self, phase: int | None = None) -> Grading:
        """Give the rules' levels at a phase, or at the usual one."""
        return self._usual if phase is None else self._gradings[checked_phase(phase) - 1]

    def scan(
        self, text: str | Arrivals, context: Context = NO_CONTEXT, *, arriving: bool = False
    ) -> Scan:
        """Read a text, for use in a `with` block. If it is `arriving`, more of it may follow."""
        try:
            scan = self.idle.pop()
        except IndexError:
            scan = self.new_scan()
        scan.read(text, context, arriving)
        return scan

    def check_context(self, context: Context) -> None:
        """Refuse a context that no reply could be judged in, before any is asked for."""
        self.grading(context.phase)
        check_references(context.references)
        if self.spec.givens or context.given is not None:
            self.check("", context)

    def check(self, text: str, context: Context = NO_CONTEXT) -> Result:
        """Check one reply."""
        if context is NO_CONTEXT and (result := self.check_plainly(text, None)) is not None:
            return result
        grading = self._usual if context.phase is None else self.grading(context.phase)
        with self.scan(text, context) as scan:
            return Result(grading, text, scan.report(grading.levels))
