"""The engine's interface, for every layer above it: an `Engine` has modes, and a mode scans."""

from collections.abc import Mapping
from typing import Self

from stipule.runtime.bundle import ENGINE, Bundle, digest
from stipule.runtime.context import checked_phase
from stipule.runtime.errors import (
    InputError,
    StaleBundleError,
    UnknownModeError,
    did_you_mean,
    wrong_type,
)
from stipule.runtime.mode import Mode
from stipule.runtime.spec import LAST_PHASE, SEVERITIES, mode_key


class Engine:
    """The modes of one bundle, with a rollout phase and overrides. Nothing changes it."""

    def __init__(
        self, bundle: Bundle, phase: int = LAST_PHASE, overrides: Mapping[str, str] | None = None
    ) -> None:
        if bundle.engine != ENGINE:
            raise StaleBundleError("the bundle was built by another release; compile it again")
        self.bundle, self.phase, self.overrides = bundle, phase, dict(overrides or {})
        self.rules_hash = digest([bundle.sources_hash, self.overrides])
        self.with_inputs = [Mode(m, self.rules_hash, phase, self.overrides) for m in bundle.modes]
        self.modes = [mode for mode in self.with_inputs if not mode.is_input]
        inputs = {mode.name: mode for mode in self.with_inputs if mode.is_input}
        for mode in self.modes:
            mode.input = inputs.get(mode.name)
        self.names = tuple(mode.name for mode in self.modes)
        self.by_name = {
            spelling: mode
            for mode in self.modes
            for name in (mode.name, *mode.aliases)
            for spelling in (name, mode_key(name))
        }

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.bundle, self.phase, self.overrides)

    @property
    def codes(self) -> set[str]:
        """The codes of all the modes' rules."""
        return {rule.code for mode in self.with_inputs for rule in mode.spec.rules}

    def mode(self, name: str) -> Mode:
        """Find a mode by its name or an alias, in any letter case."""
        known = self.by_name.get
        if isinstance(name, str) and (mode := known(name) or known(mode_key(name))):
            return mode
        hint = did_you_mean(name, self.names) if isinstance(name, str) else ""
        listing = f"the modes are {', '.join(self.names)}"
        raise UnknownModeError(f"unknown mode {name!r:.60}; {listing}" + (hint and f"; {hint}"))

    def configure(
        self, *, phase: int | None = None, overrides: Mapping[str, str] | None = None
    ) -> Self:
        """Copy the engine with another usual phase, or with codes set to another severity."""
        if not isinstance(overrides, Mapping | None):
            raise wrong_type("overrides", "a mapping from codes to severities", overrides)
        codes = self.codes
        for code, severity in (overrides or {}).items():
            if code not in codes:
                hint = did_you_mean(str(code), codes)
                raise InputError(f"unknown code {code!r:.60}" + (hint and f"; {hint}"))
            if severity not in SEVERITIES:
                raise InputError(
                    f"{code} can be set to error, warning or off, not {severity!r:.40}"
                )
        usual = self.phase if phase is None else checked_phase(phase)
        return type(self)(self.bundle, usual, self.overrides | dict(overrides or {}))
