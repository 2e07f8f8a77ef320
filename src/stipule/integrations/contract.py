"""What the adapters share."""

from stipule.enforcement.loading import load
from stipule.enforcement.rules import Rules, engine_of
from stipule.io.files import StrPath
from stipule.runtime.repair.blocks import without_thoughts


def rules_with(mode: str, rules: Rules | StrPath | None, role: str | None = None) -> Rules:
    """Load rules if need be, and fail at set-up, not on the first reply, if they lack the mode."""
    loaded = rules if isinstance(rules, Rules) else load(rules)
    engine_of(loaded).mode(mode).for_role(role)
    return loaded


def shown(rules: Rules, mode: str, text: str) -> str:
    """Give a valid reply without its reasoning, which no rule has checked."""
    return without_thoughts(engine_of(rules).mode(mode), text)
