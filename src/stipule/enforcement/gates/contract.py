"""A mode's contract as a gate."""

from typing import Any

from stipule.enforcement.gates import Gate, Review
from stipule.enforcement.prompts import broken_rules, complaints
from stipule.runtime.context import Context
from stipule.runtime.mode import Mode


class ContractGate(Gate):
    """Checks a text as it is. Fixes come before any gate, since they need the reply's blocks."""

    name = "contract"

    def __init__(self, mode: Mode) -> None:
        self.mode = mode

    def prepare(self, context: Context) -> None:
        self.mode.check_context(context)

    def review(self, text: str, context: Context) -> Review:
        result = self.mode.check(text, context)
        return Review("deliver" if result.valid else "retry", result.findings, (), result)

    def feedback(self, text: str, review: Review) -> list[str]:
        return complaints(self.mode, review.detail)

    def options(self, review: Review) -> dict[str, Any]:
        """Give the `max_tokens` and `temperature` that the broken rules ask a re-prompt to have."""
        asks = [rule.reprompt for rule in broken_rules(self.mode, review.detail) if rule.reprompt]
        options: dict[str, Any] = {}
        if limits := [ask.max_tokens for ask in asks if ask.max_tokens is not None]:
            options["max_tokens"] = max(limits)
        if temperatures := [ask.temperature for ask in asks if ask.temperature is not None]:
            options["temperature"] = min(temperatures)
        return options
