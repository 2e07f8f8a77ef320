"""The rules, facts and modes in force. A request keeps the policy that it began with."""

from collections.abc import Sequence
from typing import Any

from stipule.enforcement.rules import Rules
from stipule.gateway.errors import ApiError
from stipule.runtime.context import References
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode
from stipule.runtime.result import Result


class Policy:
    """Building one fails if the rules lack a mode that the operator named."""

    def __init__(
        self, rules: Rules, facts: References | None, mode: str | None, allowed: Sequence[str]
    ) -> None:
        self.rules, self.facts = rules, facts
        named = [] if mode is None else [rules._mode(name).name for name in (mode, *allowed)]
        self._permitted = named or list(rules.modes)
        self.usual_mode = self._permitted[0] if named or len(rules.modes) == 1 else None
        self.record_defaults = {"mode": self.usual_mode, "references": facts}
        self._clean_reports: dict[tuple[str, int], dict[str, Any]] = {}

    def clean_report(self, result: Result) -> dict[str, Any]:
        """Give `to_dict` of a result without findings, which is the same for every such text."""
        key = result.mode, result.phase
        if key not in self._clean_reports:
            self._clean_reports[key] = result.to_dict()
        return self._clean_reports[key]

    def mode_for(self, name: str | None, place: str) -> Mode:
        """Find the mode to enforce. `place` says where a client names one."""
        if not (name := name or self.usual_mode):
            raise InputError(f"name a mode in {place}; the modes are {', '.join(self._permitted)}")
        mode = self.rules._mode(name)
        if mode.name not in self._permitted:
            message = f"the mode {mode.name} is not allowed here; use {', '.join(self._permitted)}"
            raise ApiError(403, "mode_not_allowed", message)
        return mode
