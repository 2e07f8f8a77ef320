"""One compiled mode, ready to run."""

from collections.abc import Iterable, Mapping

import hyperscan

from stipule.runtime.bundle import CompiledMode
from stipule.runtime.context import Blocks, References, checked_phase
from stipule.runtime.errors import BundleError, InputError, StaleBundleError
from stipule.runtime.program import Level
from stipule.runtime.result import Judge, Result
from stipule.runtime.scanner import Scanner, Span
from stipule.runtime.spec import LAST_PHASE, ModeSpec, RuleSpec

_LEVELS = {"off": Level.OFF, "warning": Level.WARNING, "error": Level.ERROR, "repair": Level.EDIT}


def _level(rule: RuleSpec, phase: int, overrides: Mapping[str, str]) -> Level:
    early = rule.severity == "error" and phase < rule.phase
    return _LEVELS[overrides.get(rule.code) or ("warning" if early else rule.severity)]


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
    """A mode with its overrides. Threads share it, and each borrows a scanner for one reply."""

    __slots__ = ("_database", "_idle", "_judges", "_program", "_usual", "aliases", "name", "spec")

    def __init__(
        self, compiled: CompiledMode, rules_hash: str, phase: int, overrides: Mapping[str, str]
    ) -> None:
        self.name, self.aliases, self._program = compiled.name, compiled.aliases, compiled.program
        self._database = _load_database(compiled.database)
        try:
            self.spec = spec = ModeSpec.from_bytes(compiled.spec)
            codes = tuple(rule.code for rule in spec.rules)
            self._judges = [
                Judge(
                    self.name,
                    n,
                    rules_hash,
                    codes,
                    bytes(_level(r, n, overrides) for r in spec.rules),
                )
                for n in range(1, LAST_PHASE + 1)
            ]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise BundleError(f"the mode `{self.name}` is damaged; compile it again") from None
        self._usual = self._judges[phase - 1]
        self._idle = [Scanner(spec, self._program, self._database)]

    def judge(self, phase: int | None) -> Judge:
        """Give the rules' levels at a phase, or at the usual one."""
        return self._usual if phase is None else self._judges[checked_phase(phase) - 1]

    def borrow(self) -> Scanner:
        """Take a scanner. One that an exception keeps from coming back is simply freed."""
        try:
            return self._idle.pop()
        except IndexError:
            return Scanner(self.spec, self._program, self._database)

    def give_back(self, scanner: Scanner) -> None:
        """Return a scanner for the next reply."""
        self._idle.append(scanner)

    def check(
        self,
        text: str,
        blocks: Blocks | None = None,
        references: References | None = None,
        phase: int | None = None,
        finish_reason: str | None = None,
    ) -> Result:
        """Check one reply."""
        judge = self._usual if phase is None else self.judge(phase)
        try:
            scanner = self._idle.pop()
        except IndexError:
            scanner = self.borrow()
        scanner.read(text, blocks, references, finish_reason)
        report = scanner.judge(judge.levels)
        self._idle.append(scanner)
        return Result(judge, text, report)

    def check_many(
        self, texts: Iterable[str], references: References | None, phase: int | None
    ) -> list[Result]:
        """Check replies on one scanner."""
        judge, scanner = self.judge(phase), self.borrow()
        results: list[Result] = []
        read, run, levels = scanner.read, scanner.judge, judge.levels
        for text in texts:
            try:
                read(text, None, references)
            except InputError as error:
                raise InputError(f"text {len(results)}: {error}") from None
            results.append(Result(judge, text, run(levels)))
        self._idle.append(scanner)
        return results

    def read(self, text: str) -> dict[str, list[Span]]:
        """Find the spans of every name that the mode exposes, in one scan."""
        scanner = self.borrow()
        scanner.read(text)
        found = {name: scanner.select(node) for name, node in self.spec.exposed.items()}
        self._idle.append(scanner)
        return found

    def terms(self, name: str) -> list[str]:
        """Spell an exposed list of terms. A span's `tag` is an index into it."""
        return self.spec.terms[name]
