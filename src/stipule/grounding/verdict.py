"""The verdict, and the rules that take it from the four checks to a decision."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

import msgspec

from stipule.grounding.claims import Claim
from stipule.grounding.reading.lexicon import FOLDER
from stipule.io.files import read_text
from stipule.io.json import parse_json

Decision = Literal["APPROVE", "REVISE", "RETRY", "FAIL"]
Share = Annotated[float, msgspec.Meta(ge=0, le=1, description="a number from 0 to 1")]

CHECK_NAMES = ("claims_supported", "no_hallucinations", "query_addressed", "coherent_format")

#: The lowest and highest confidence of each decision, from the most lenient to the strictest.
BANDS: dict[Decision, tuple[float, float]] = {
    "APPROVE": (0.8, 1.0),
    "REVISE": (0.5, 0.79),
    "RETRY": (0.3, 0.49),
    "FAIL": (0.0, 0.29),
}


@dataclass(frozen=True, slots=True)
class Check:
    """One of the four checks."""

    name: str
    passed: bool
    notes: str | None = None


@dataclass(frozen=True, slots=True)
class GoalValidation:
    """How far the response meets one goal."""

    goal_id: str
    addressed: bool
    quality: Share
    notes: str | None = None


@dataclass(frozen=True, slots=True)
class VerdictData:
    """A verdict as JSON, and as a judge must give it."""

    decision: Decision
    confidence: Share
    checks: tuple[Check, ...]
    goal_validations: tuple[GoalValidation, ...]
    issues: tuple[str, ...]
    revision_hints: str | None
    overall_quality: Share
    reasoning: str


@dataclass(frozen=True, slots=True)
class Verdict(VerdictData):
    """Whether a response may go out, and if not, what to do about it."""

    #: Each claim with its evidence. `to_dict` leaves them out, since the schema is closed.
    claims: tuple[Claim, ...] = ()

    @property
    def approved(self) -> bool:
        """Whether the decision is APPROVE."""
        return self.decision == "APPROVE"

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict as JSON data that matches `verdict_schema()`."""
        data = {field.name: getattr(self, field.name) for field in fields(VerdictData)}
        lists = {name: list(value) for name, value in data.items() if isinstance(value, tuple)}
        return dict(msgspec.to_builtins(data | lists))


def verdict_schema() -> dict[str, Any]:
    """Return the JSON Schema of `Verdict.to_dict()`."""
    return dict(parse_json(read_text(f"{FOLDER}verdict.schema.json", "utf-8")))


class Assessment:
    """Collects what is wrong with a response. Nothing that is added can be taken back."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        self.claims = tuple(claims)
        self.goals: list[GoalValidation] = []
        self._notes: dict[str, list[str]] = {name: [] for name in CHECK_NAMES}
        self._issues: list[str] = []
        self._hints: list[str] = []
        self.decision: Decision = "APPROVE"
        self._reasoning = "Every claim has evidence, and the response passes all four checks."

    def fault(self, checks: Sequence[str], issue: str, hint: str) -> None:
        """Record a problem that fails these checks, and how to put it right."""
        for name in checks:
            self._notes[name].append(issue)
        self._issues.append(issue)
        self._hints.append(hint)
        self.escalate("REVISE", "The response has faults that a rewrite can put right.")

    def escalate(self, decision: Decision, reasoning: str) -> None:
        """Move to a stricter decision. A more lenient one is ignored."""
        order = list(BANDS)
        if order.index(decision) > order.index(self.decision):
            self.decision, self._reasoning = decision, reasoning

    def fails_only(self, check: str) -> bool:
        """Whether every other check has passed."""
        return not any(notes for name, notes in self._notes.items() if name != check)

    def verdict(self) -> Verdict:
        """Close the assessment."""
        checks = tuple(Check(name, not notes, _note(notes)) for name, notes in self._notes.items())
        shares = [
            _mean([claim.supported for claim in self.claims]),
            _mean([check.passed for check in checks]),
            _mean([goal.quality for goal in self.goals]),
        ]
        quality = min(shares[1], _mean(shares))
        low, high = BANDS[self.decision]
        hints = "\n".join(dict.fromkeys(self._hints))
        return Verdict(
            decision=self.decision,
            confidence=round(low + (high - low) * quality, 2),
            checks=checks,
            goal_validations=tuple(self.goals),
            issues=tuple(dict.fromkeys(self._issues)),
            revision_hints=hints if self.decision == "REVISE" else None,
            overall_quality=round(quality, 2),
            reasoning=self._reasoning,
            claims=self.claims,
        )


def _mean(shares: Sequence[float]) -> float:
    return sum(shares) / len(shares) if shares else 1


def _note(issues: list[str]) -> str | None:
    if len(issues) > 1:
        return f"{issues[0]} (and {len(issues) - 1} more)"
    return issues[0] if issues else None
