"""The rules, facts and modes in force. A request keeps the policy that it began with."""

from collections.abc import Sequence

from stipule.gateway.errors import ApiError
from stipule.runtime.context import Context, References
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode


class Policy:
    """Building one fails if the rules lack a mode that the operator named."""

    def __init__(
        self, engine: Engine, facts: References | None, mode: str | None, allowed: Sequence[str]
    ) -> None:
        self.engine, self.facts = engine, facts
        named = [] if mode is None else [engine.mode(name).name for name in (mode, *allowed)]
        self._permitted = named or list(engine.names)
        self.usual_mode = self._permitted[0] if named or len(engine.names) == 1 else None
        self.context = Context(references=facts)

    def mode_for(self, name: str | None, place: str) -> Mode:
        """Find the mode to enforce. `place` says where a client names one."""
        if not (name := name or self.usual_mode):
            raise InputError(f"name a mode in {place}; the modes are {', '.join(self._permitted)}")
        mode = self.engine.mode(name)
        if mode.name not in self._permitted:
            message = f"the mode {mode.name} is not allowed here; use {', '.join(self._permitted)}"
            raise ApiError(403, "mode_not_allowed", message)
        return mode
