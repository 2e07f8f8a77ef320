"""What became of a turn, and how much of that a client is told."""

from typing import Any, NamedTuple

from stipule.enforcement.gates import Gate
from stipule.enforcement.outcome import Attempt, ContractError, refusal_codes
from stipule.gateway.errors import ApiError
from stipule.protocols import Delivery, Json, Turn
from stipule.runtime.mode import Mode
from stipule.runtime.repair.blocks import for_a_client

# From best to worst.
OUTCOMES = ("valid", "fixed", "reprompted", "unchecked", "refused")


class Outcome(NamedTuple):
    """A turn as the model last gave it, each attempt that had text, and the gates that were on."""

    turn: Turn
    attempts: list[Attempt]
    gates: list[Gate]

    @property
    def name(self) -> str:
        """One of `OUTCOMES`."""
        if self.turn.text is None:
            return "unchecked"
        last = self.attempts[-1]
        if not last.valid:
            return "refused"
        if len(self.attempts) > 1:
            return "reprompted"
        return "valid" if last.original.valid else "fixed"

    def delivery(self, index: Any, mode: Mode) -> Delivery:
        """Give a turn that was not refused, in the place of the one that it was asked for."""
        turn = self.turn._replace(index=index)
        if turn.text is None:
            return Delivery(turn, None, {"outcome": self.name, "attempts": len(self.attempts) + 1})
        last = self.attempts[-1]
        return Delivery(
            turn, last.text, self.report() | {"blocks": for_a_client(mode, last.blocks)}
        )

    def report(self) -> Json:
        """Describe a turn that has text."""
        last = self.attempts[-1]
        reviewed = (gate for gate in self.gates if gate.name in last.reviews)
        return {
            **{gate.name: gate.report(last.reviews[gate.name]) for gate in reviewed},
            **last.result.to_dict(),
            "outcome": self.name,
            "attempts": len(self.attempts),
            "fixes": list(dict.fromkeys(edit.code for edit in last.edits)),
        }

    def refusal(self, usage: Any) -> ApiError:
        """Build the 422. It has codes and no messages, because those quote the reply."""
        last, tries = self.attempts[-1], len(self.attempts)
        details = {"mode": last.result.mode, "codes": refusal_codes(last), "attempts": tries}
        details["usage"] = usage
        for gate in self.gates:
            if (review := last.reviews.get(gate.name)) and not review.passes:
                details |= gate.refusal(review)
        message = str(ContractError(self.attempts))
        return ApiError(422, "contract_violation", message, details=details)
