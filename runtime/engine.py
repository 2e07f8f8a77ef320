"""Loaded rules: immutable, safe to share between threads, and picklable."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from stipule.runtime.bundle import ENGINE, Bundle, digest
from stipule.runtime.context import Blocks, References, checked_phase
from stipule.runtime.errors import (
    InputError,
    StaleBundleError,
    UnknownModeError,
    did_you_mean,
    wrong_type,
)
from stipule.runtime.instructions import instructions
from stipule.runtime.mode import Mode
from stipule.runtime.repair.fixing import Fixed, Fixer
from stipule.runtime.result import Result
from stipule.runtime.spec import LAST_PHASE, SEVERITIES, mode_key
from stipule.runtime.stream import Stream


class RuleSet:
    """The modes of one bundle, with a rollout phase and overrides."""

    __slots__ = ("_bundle", "_by_name", "_hash", "_modes", "_overrides", "_phase")

    def __init__(
        self, bundle: Bundle, phase: int = LAST_PHASE, overrides: Mapping[str, str] | None = None
    ) -> None:
        if bundle.engine != ENGINE:
            raise StaleBundleError("the bundle was built by another release; compile it again")
        self._bundle, self._phase, self._overrides = bundle, phase, dict(overrides or {})
        self._hash = digest([bundle.sources_hash, self._overrides])
        self._modes = [Mode(mode, self._hash, phase, self._overrides) for mode in bundle.modes]
        self._by_name = {
            spelling: mode
            for mode in self._modes
            for name in (mode.name, *mode.aliases)
            for spelling in (name, mode_key(name))
        }

    @property
    def modes(self) -> tuple[str, ...]:
        """The modes' own names."""
        return tuple(mode.name for mode in self._modes)

    @property
    def rules_hash(self) -> str:
        """A name for these rules and overrides, the same on every machine."""
        return self._hash

    def _mode(self, name: str) -> Mode:
        if isinstance(name, str) and (mode := self._by_name.get(mode_key(name))):
            return mode
        hint = did_you_mean(name, self.modes) if isinstance(name, str) else ""
        listing = f"the modes are {', '.join(self.modes)}"
        raise UnknownModeError(f"unknown mode {name!r:.60}; {listing}" + (hint and f"; {hint}"))

    def configure(
        self, *, phase: int | None = None, overrides: Mapping[str, str] | None = None
    ) -> Self:
        """Copy these rules with another usual phase, or with codes set to another severity.

        `overrides` maps a code to `"error"`, `"warning"` or `"off"`, in every phase.
        """
        if not isinstance(overrides, Mapping | None):
            raise wrong_type("overrides", "a mapping from codes to severities", overrides)
        codes = {rule.code for mode in self._modes for rule in mode.spec.rules}
        for code, severity in (overrides or {}).items():
            if code not in codes:
                hint = did_you_mean(str(code), codes)
                raise InputError(f"unknown code {code!r:.60}" + (hint and f"; {hint}"))
            if severity not in SEVERITIES:
                raise InputError(
                    f"{code} can be set to error, warning or off, not {severity!r:.40}"
                )
        usual = self._phase if phase is None else checked_phase(phase)
        return type(self)(self._bundle, usual, self._overrides | dict(overrides or {}))

    def check(
        self,
        text: str,
        mode: str,
        *,
        blocks: Blocks | None = None,
        references: References | None = None,
        phase: int | None = None,
        finish_reason: str | None = None,
    ) -> Result:
        """Check a reply against a mode's contract.

        `blocks` maps a tag to raw JSON or a parsed object that came apart from the text.
        `references` maps each known fact id to its `title` and `url`.
        """
        try:
            found = self._by_name[mode]
        except (KeyError, TypeError):
            found = self._mode(mode)
        return found.check(text, blocks, references, phase, finish_reason)

    def check_many(
        self,
        texts: Iterable[str],
        mode: str,
        *,
        references: References | None = None,
        phase: int | None = None,
    ) -> list[Result]:
        """Check many replies in one mode. The results are those of `check`, in order."""
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            raise wrong_type("texts", "a list of strings", texts)
        return self._mode(mode).check_many(texts, references, phase)

    def fix(
        self,
        text: str,
        mode: str,
        *,
        blocks: Blocks | None = None,
        references: References | None = None,
        phase: int | None = None,
        finish_reason: str | None = None,
    ) -> Fixed:
        """Make the mode's safe edits to a reply, and check what comes out."""
        found = self._mode(mode)
        return Fixer(found, found.judge(phase), blocks, references, finish_reason).fix(text)

    def stream(
        self, mode: str, *, references: References | None = None, phase: int | None = None
    ) -> Stream:
        """Begin to check a reply that arrives in chunks."""
        return Stream(self._mode(mode), references, phase)

    def instructions(self, mode: str) -> str:
        """Write a mode's contract as a system prompt."""
        return instructions(self._mode(mode))

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        return self._unpickle, (self._bundle.to_bytes(), self._phase, self._overrides)

    @classmethod
    def _unpickle(cls, data: bytes, phase: int, overrides: Mapping[str, str]) -> Self:
        return cls(Bundle.from_bytes(data, "the pickled rules"), phase, overrides)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._hash}: {', '.join(self.modes)}>"
