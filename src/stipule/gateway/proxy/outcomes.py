"""What became of a turn, and how much of that a client is told."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from stipule.enforcement.loop import Loop
from stipule.enforcement.outcome import Attempt, ContractError, refusal_codes
from stipule.gateway.errors import ApiError
from stipule.protocols import Delivery, Json, Turn
from stipule.runtime.repair.blocks import for_a_client
from stipule.runtime.repair.fixing import masked

# From best to worst.
OUTCOMES = ("valid", "fixed", "reprompted", "unchecked", "refused", "unreadable")


@dataclass
class Outcome:
    """A turn as the model last gave it, each attempt that was judged, and what judged them."""

    turn: Turn
    attempts: list[Attempt]
    loop: Loop
    #: The parts that go out unread. Only the protocol knows them, as it writes the turn.
    unchecked: Sequence[str] = ()

    def name(self) -> str:
        """Give one of `OUTCOMES`."""
        if self.turn.is_refusal:
            return "unchecked"
        last = self.attempts[-1]
        if not last.valid:
            return "refused"
        if len(self.attempts) > 1:
            return "reprompted"
        if not last.original.valid:
            return "fixed"
        return "unchecked" if self._unread() else "valid"

    def _unread(self) -> list[str]:
        mode, gates = self.loop.mode, self.loop.gates
        has_text = bool(self.turn.text) and not (gates or mode.reads_text)
        has_calls = not all(mode.reads_call(call["name"]) for call in self.turn.tool_calls)
        return [*self.unchecked, *["text"] * has_text, *["tool_calls"] * has_calls]

    def delivery(self, index: Any, allowed: Collection[str]) -> Delivery:
        """Give a turn that was not refused, in the place of the one that it was asked for."""
        turn, mode = self.turn._replace(index=index), self.loop.mode
        last = None if turn.is_refusal else self.attempts[-1]

        def report(unchecked: list[str]) -> Json:
            self.unchecked = unchecked
            if last is None:
                return {"outcome": self.name(), "attempts": len(self.attempts) + 1}
            return self.report() | {"blocks": for_a_client(mode, last.blocks)}

        text = last.text if last and turn.text is not None else None
        mask = partial(masked, mode, context=self.loop.context)
        return Delivery(turn, text, last.tool_calls if last else (), allowed, mask, report)

    def report(self) -> Json:
        """Describe a turn that was judged."""
        last = self.attempts[-1]
        fixes = [edit.code for edit in last.edits]
        if last.tool_calls != last.generated_calls:
            left = {finding.code for finding in last.result.findings}
            fixes += [f.code for f in last.original.findings if f.path and f.code not in left]
        return {
            **{gate.name: gate.report(review) for gate, review in self.loop.reviews_of(last)},
            **last.result.to_dict(),
            "outcome": self.name(),
            "attempts": len(self.attempts),
            "fixes": list(dict.fromkeys(fixes)),
            "unchecked": self._unread(),
        }

    def refusal(self, usage: Any) -> ApiError:
        """Build the 422. It has codes and no messages, because those quote the reply."""
        last, tries = self.attempts[-1], len(self.attempts)
        details = {"mode": last.result.mode, "codes": refusal_codes(last), "attempts": tries}
        details["usage"] = usage
        for gate, review in self.loop.reviews_of(last):
            if not review.passes:
                details |= gate.refusal(review)
        message = str(ContractError(self.attempts))
        return ApiError(422, "contract_violation", message, details=details)
