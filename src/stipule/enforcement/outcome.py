"""What `enforce` takes from the model, and what it gives back."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from stipule.enforcement.gates import Review
from stipule.runtime.errors import StipuleError
from stipule.runtime.repair.edits import Edit
from stipule.runtime.result import Finding, Result

if TYPE_CHECKING:
    from stipule.clinical import ScrubResult
    from stipule.grounding import Verdict


class Generation(NamedTuple):
    """What `generate` may return instead of plain text, to say why the model stopped."""

    text: str
    finish_reason: str | None = None


class Attempt(NamedTuple):
    """One call of `generate`.

    `generated` is the model's text, and `original` the verdict on it. `edits` are its fixes.
    `text` is what came of it after fixes and gates, and `result` the verdict on that.
    `reviews` holds what each other gate said, by its name.
    """

    generated: str
    finish_reason: str | None
    original: Result
    edits: list[Edit]
    text: str
    blocks: dict[str, Any]
    result: Result
    scrubbed: "ScrubResult | None" = None
    verdict: "Verdict | None" = None
    reviews: Mapping[str, Review] = {}

    @property
    def valid(self) -> bool:
        """Whether the reply keeps its contract, and passed each gate that was on."""
        return self.result.valid and all(review.passes for review in self.reviews.values())

    @property
    def problems(self) -> list[str]:
        """Why the reply cannot be shown: its errors, and what the gates refused."""
        return [f"{finding.code}: {finding.message}" for finding in _errors(self)]


def _errors(attempt: Attempt) -> list[Finding]:
    reviews = [review for review in attempt.reviews.values() if not review.passes]
    findings = attempt.result.findings + [f for review in reviews for f in review.findings]
    return [finding for finding in findings if finding.severity == "error"]


def refusal_codes(attempt: Attempt) -> list[str]:
    """List the codes that keep an attempt from being shown, each once."""
    return list(dict.fromkeys(finding.code for finding in _errors(attempt)))


class Enforced(NamedTuple):
    """A reply that is safe to show, without its blocks. With `fell_back`, it is the fallback."""

    text: str
    blocks: dict[str, Any]
    result: Result
    attempts: list[Attempt]
    fell_back: bool = False


class ContractError(StipuleError):
    """No attempt kept the contract. `result` is the verdict on the last of `attempts`."""

    def __init__(self, attempts: list[Attempt]) -> None:
        super().__init__(attempts)
        self.attempts = attempts
        self.result = attempts[-1].result

    def __str__(self) -> str:
        # Codes only: messages quote the reply, and exceptions end up in logs.
        codes = refusal_codes(self.attempts[-1])
        tries = "1 attempt" if len(self.attempts) == 1 else f"{len(self.attempts)} attempts"
        return f"no valid {self.result.mode} reply in {tries}: {', '.join(codes)}"
