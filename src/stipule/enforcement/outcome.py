"""What `enforce` takes from the model, and what it gives back."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from stipule.enforcement.gates import Review
from stipule.runtime.context import ToolCalls
from stipule.runtime.errors import StipuleError
from stipule.runtime.repair.edits import Edit
from stipule.runtime.result import Finding, Result

if TYPE_CHECKING:
    from stipule.clinical import ScrubResult
    from stipule.grounding import Verdict


# Callers unpack these tuples, so what is newer than a tuple is an attribute beside it.


class _Generation(NamedTuple):
    text: str
    finish_reason: str | None = None


class Generation(_Generation):
    """What `generate` may return instead of plain text: why the model stopped, and its calls."""

    tool_calls: ToolCalls | None = None

    def __new__(
        cls, text: str = "", finish_reason: str | None = None, tool_calls: ToolCalls | None = None
    ) -> Self:
        generation = super().__new__(cls, text, finish_reason)
        generation.tool_calls = tool_calls
        return generation


class _Attempt(NamedTuple):
    generated: str
    finish_reason: str | None
    original: Result
    edits: list[Edit]
    text: str
    blocks: dict[str, Any]
    result: Result
    scrubbed: "ScrubResult | None" = None
    verdict: "Verdict | None" = None


class Attempt(_Attempt):
    """One call of `generate`.

    `generated` is the model's text, and `original` the verdict on it. `edits` are its fixes.
    `text` is what came of it after fixes and gates, and `result` the verdict on that.
    `reviews` holds what each other gate said, by its name. `tool_calls` are the `generated_calls`
    after their fixes.
    """

    reviews: Mapping[str, Review] = MappingProxyType({})
    generated_calls: ToolCalls = ()
    tool_calls: ToolCalls = ()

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


def error_codes(result: Result) -> list[str]:
    """List the codes of a result's errors, each once."""
    return list(dict.fromkeys(f.code for f in result.findings if f.severity == "error"))


def refusal_codes(attempt: Attempt) -> list[str]:
    """List the codes that keep an attempt from being shown, each once."""
    return list(dict.fromkeys(finding.code for finding in _errors(attempt)))


class _Enforced(NamedTuple):
    text: str
    blocks: dict[str, Any]
    result: Result
    attempts: list[Attempt]
    fell_back: bool = False


class Enforced(_Enforced):
    """A reply that is safe to show, without its blocks, and the tool calls that are safe to make.

    With `fell_back`, it is the fallback.
    """

    tool_calls: ToolCalls = ()


class ContractError(StipuleError):
    """No attempt kept the contract. `result` is the verdict on the last of `attempts`.

    Where the input broke its rules there are no attempts, and `result` is the verdict on that.
    """

    def __init__(self, attempts: list[Attempt], result: Result | None = None) -> None:
        super().__init__(attempts, *[result] * (result is not None))
        self.attempts = attempts
        self.result = attempts[-1].result if result is None else result

    def __str__(self) -> str:
        # Codes only: messages quote the reply, and exceptions end up in logs.
        if not self.attempts:
            broken = ", ".join(error_codes(self.result))
            return f"the input breaks the {self.result.mode} rules: {broken}"
        codes = refusal_codes(self.attempts[-1])
        tries = "1 attempt" if len(self.attempts) == 1 else f"{len(self.attempts)} attempts"
        return f"no valid {self.result.mode} reply in {tries}: {', '.join(codes)}"
