"""The rules that users hold."""

from collections.abc import Mapping

from stipule.runtime.bundle import Bundle
from stipule.runtime.errors import StaleBundleError
from stipule.runtime.ruleset import RuleSet
from stipule.runtime.spec import LAST_PHASE


class Rules(RuleSet):
    """Compiled rules, from `stipule.load`. They are immutable, thread-safe and picklable."""

    __slots__ = ()

    def __init__(
        self, bundle: Bundle, phase: int = LAST_PHASE, overrides: Mapping[str, str] | None = None
    ) -> None:
        try:
            super().__init__(bundle, phase, overrides)
        except StaleBundleError:
            from stipule.compiler import recompile

            super().__init__(recompile(bundle), phase, overrides)
