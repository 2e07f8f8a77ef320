"""What became of a choice, and how much of that a client is told."""

from typing import Any, NamedTuple

from stipule.enforcement.outcome import Attempt, ContractError
from stipule.gateway.errors import ApiError
from stipule.gateway.metrics import codes_of
from stipule.gateway.proxy.choices import Choice, Json

# From best to worst.
OUTCOMES = ("valid", "fixed", "reprompted", "unchecked", "refused")
_SCRUB_FIELDS = ("status", "contraindications", "unchecked", "complete", "warnings")


class Ruling(NamedTuple):
    """A choice as the model last gave it, and each attempt that had text."""

    choice: Choice
    attempts: list[Attempt]

    @property
    def outcome(self) -> str:
        """One of `OUTCOMES`."""
        if self.choice.text is None:
            return "unchecked"
        last = self.attempts[-1]
        if not last.valid:
            return "refused"
        if len(self.attempts) > 1:
            return "reprompted"
        return "valid" if last.original.valid else "fixed"

    @property
    def text(self) -> str | None:
        """The text to show, unless the choice was refused."""
        return None if self.choice.text is None else self.attempts[-1].text

    def report(self) -> Json:
        """Describe a choice that is being delivered."""
        if self.choice.text is None:
            return {"outcome": self.outcome, "attempts": len(self.attempts) + 1}
        last = self.attempts[-1]
        report = last.result.to_dict() | {
            "outcome": self.outcome,
            "attempts": len(self.attempts),
            "fixes": list(dict.fromkeys(edit.code for edit in last.edits)),
        }
        if last.verdict is not None:
            report["ground"] = last.verdict.to_dict()
        return report | _scrub_report(last)

    def refusal(self, usage: Any) -> ApiError:
        """Build the 422. It has codes and no messages, because those quote the reply."""
        last = self.attempts[-1]
        details = {
            "mode": last.result.mode,
            "codes": codes_of(last.problems),
            "attempts": len(self.attempts),
            "usage": usage,
        }
        if last.scrubbed is not None and last.scrubbed.status == "blocked":
            details["contraindications"] = last.scrubbed.to_dict()["contraindications"]
        return ApiError(
            422, "contract_violation", str(ContractError(self.attempts)), details=details
        )


def _scrub_report(attempt: Attempt) -> Json:
    if attempt.scrubbed is None:
        return {}
    scrubbed = attempt.scrubbed.to_dict()
    return {"scrub": {name: scrubbed[name] for name in _SCRUB_FIELDS}}
