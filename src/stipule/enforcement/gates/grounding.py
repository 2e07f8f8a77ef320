"""The grounding check, for `enforce`, the gateway and the audit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stipule.enforcement.gates import Decision, Gate, Review
from stipule.grounding import ground
from stipule.grounding.entailment import ModelChoice
from stipule.grounding.judge import Judge
from stipule.grounding.scorer import WeightsChoice
from stipule.runtime.context import Context
from stipule.runtime.errors import InputError
from stipule.runtime.result import Finding

# RETRY asks for other evidence, which no rewrite can give.
_DECISIONS: dict[str, Decision] = {"APPROVE": "deliver", "RETRY": "refuse"}


@dataclass(frozen=True)
class GroundingGate(Gate):
    """Runs `ground`, with the context's `evidence`, `query` and `goals`."""

    name = "ground"
    final = True
    code_prefix = "GROUNDING_"

    model: ModelChoice = None
    judge: Judge | None = None
    threshold: float | None = None
    weights: WeightsChoice = None

    def _options(self, context: Context) -> dict[str, Any]:
        names = ("evidence", "query", "goals", "attempt", "max_attempts")
        scoring = {"model": self.model, "threshold": self.threshold, "weights": self.weights}
        return {name: getattr(context, name) for name in names} | scoring

    def prepare(self, context: Context) -> None:
        if context.evidence is None:
            raise InputError("`ground` needs `evidence`, a list of texts")
        ground("", **self._options(context))

    def review(self, text: str, context: Context) -> Review:
        if context.evidence is None:
            return Review("skip")
        verdict = ground(text, **self._options(context), judge=self.judge)
        issues = () if verdict.approved else verdict.issues or [verdict.reasoning]
        findings = [Finding(verdict.decision, "error", issue, 0, len(text)) for issue in issues]
        return Review(_DECISIONS.get(verdict.decision, "retry"), findings, (), verdict)

    def feedback(self, text: str, review: Review) -> list[str]:
        hints = review.detail.revision_hints
        return [hints] if hints else list(review.detail.issues)

    def status(self, review: Review) -> str:
        return str(review.detail.decision)

    def report(self, review: Review) -> Mapping[str, Any]:
        return dict(review.detail.to_dict())
