"""What `enforce` takes from the model, and what it gives back."""

from typing import TYPE_CHECKING, Any, NamedTuple

from stipule.runtime.errors import StipuleError
from stipule.runtime.repair.edits import Edit
from stipule.runtime.result import Result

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

    @property
    def valid(self) -> bool:
        """Whether the reply keeps its contract, and passed each gate that was on."""
        return not self.problems

    @property
    def problems(self) -> list[str]:
        """Why the reply cannot be shown: its errors, and what the gates refused."""
        problems = self.result.errors
        if self.scrubbed is not None and self.scrubbed.status == "blocked":
            problems += [f"{flag.type}: {flag.details}" for flag in self.scrubbed.contraindications]
        if self.verdict is not None and self.verdict.decision != "APPROVE":
            issues = self.verdict.issues or [self.verdict.reasoning]
            problems += [f"{self.verdict.decision}: {issue}" for issue in issues]
        return problems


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
        codes = dict.fromkeys(problem.partition(":")[0] for problem in self.attempts[-1].problems)
        tries = "1 attempt" if len(self.attempts) == 1 else f"{len(self.attempts)} attempts"
        return f"no valid {self.result.mode} reply in {tries}: {', '.join(codes)}"
