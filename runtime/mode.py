"""One compiled mode, ready to run."""

from collections.abc import Mapping

import hyperscan
import msgspec

from stipule.runtime.bundle import CompiledMode
from stipule.runtime.context import NO_CONTEXT, Context, checked_phase
from stipule.runtime.errors import BundleError, StaleBundleError
from stipule.runtime.program import Level
from stipule.runtime.result import Grading, Result
from stipule.runtime.scan import Scan
from stipule.runtime.spec import LAST_PHASE, ModeSpec, RuleSpec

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

    __slots__ = ("_gradings", "_idle", "_program", "_usual", "aliases", "database", "name", "spec")

    def __init__(
        self, compiled: CompiledMode, rules_hash: str, phase: int, overrides: Mapping[str, str]
    ) -> None:
        self.name, self.aliases, self._program = compiled.name, compiled.aliases, compiled.program
        self.database = _load_database(compiled.database)
        try:
            self.spec = spec = _decode_spec(compiled.spec)
        except (ValueError, RecursionError):
            raise BundleError(f"the mode `{self.name}` is damaged; compile it again") from None
        codes = tuple(rule.code for rule in spec.rules)
        self._gradings = [
            Grading(self.name, n, rules_hash, codes, _levels(spec, n, overrides))
            for n in range(1, LAST_PHASE + 1)
        ]
        self._usual = self._gradings[phase - 1]
        self._idle: list[Scan] = []
        self._idle.append(self._new_scan())

    def _new_scan(self) -> Scan:
        return Scan(self.spec, self._program, self.database, self._idle)

    def grading(self, phase: int | None = None) -> Grading:
        """Give the rules' levels at a phase, or at the usual one."""
        return self._usual if phase is None else self._gradings[checked_phase(phase) - 1]

    def scan(self, text: str, context: Context = NO_CONTEXT) -> Scan:
        """Read a text, for use in a `with` block."""
        try:
            scan = self._idle.pop()
        except IndexError:
            scan = self._new_scan()
        scan.read(text, context)
        return scan

    def check(self, text: str, context: Context = NO_CONTEXT) -> Result:
        """Check one reply. `scan` and its `with` are spelled out, to save three calls."""
        grading = self._usual if context.phase is None else self.grading(context.phase)
        try:
            scan = self._idle.pop()
        except IndexError:
            scan = self._new_scan()
        scan.read(text, context)
        report = scan.report(grading.levels)
        self._idle.append(scan)
        return Result(grading, text, report)
