"""What became of a turn, and how much of that a client is told."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from stipule.enforcement.outcome import Attempt, ContractError, refusal_codes
from stipule.gateway.errors import ApiError
from stipule.gateway.proxy.checks import Checks
from stipule.protocols import Delivery, Json, Turn
from stipule.runtime.repair.blocks import for_a_client
from stipule.runtime.repair.fixing import masked

# From best to worst.
OUTCOMES = ("valid", "fixed", "reprompted", "unchecked", "refused", "unreadable")


class Outcome(NamedTuple):
    """A turn as the model last gave it, each attempt that was judged, and what judged them."""

    turn: Turn
    attempts: list[Attempt]
    checks: Checks

    def name(self, unchecked: Sequence[str] = ()) -> str:
        """Give one of `OUTCOMES`, for a turn that goes out with these parts unread."""
        if not (self.turn.text is not None or self.turn.tool_calls):
            return "unchecked"
        last = self.attempts[-1]
        if not last.valid:
            return "refused"
        if len(self.attempts) > 1:
            return "reprompted"
        if not last.original.valid:
            return "fixed"
        return "unchecked" if unchecked or self._unread() else "valid"

    def _unread(self) -> list[str]:
        mode, gates, _ = self.checks
        has_text = bool(self.turn.text) and not (gates or mode.reads_text)
        has_calls = not all(mode.reads_call(call["name"]) for call in self.turn.tool_calls)
        return ["text"] * has_text + ["tool_calls"] * has_calls

    def delivery(self, index: Any, allowed: Collection[str], names: list[str]) -> Delivery:
        """Give a turn that was not refused, in the place of the one that it was asked for.

        Only its protocol knows which parts go out unread, so its name is added to `names` then.
        """
        turn, (mode, _, context) = self.turn._replace(index=index), self.checks
        last = self.attempts[-1] if turn.text is not None or turn.tool_calls else None

        def report(unchecked: list[str]) -> Json:
            names.append(self.name(unchecked))
            if last is None:
                return {"outcome": names[-1], "attempts": len(self.attempts) + 1}
            return self.report(unchecked) | {"blocks": for_a_client(mode, last.blocks)}

        text = last.text if last and turn.text is not None else None
        calls = last.tool_calls if last else ()
        return Delivery(turn, text, calls, allowed, partial(masked, mode, context=context), report)

    def report(self, unchecked: Sequence[str] = ()) -> Json:
        """Describe a turn that was judged."""
        last = self.attempts[-1]
        reviewed = (gate for gate in self.checks.gates if gate.name in last.reviews)
        fixes = [edit.code for edit in last.edits]
        if last.tool_calls != last.generated_calls:
            left = {finding.code for finding in last.result.findings}
            fixes += [f.code for f in last.original.findings if f.path and f.code not in left]
        return {
            **{gate.name: gate.report(last.reviews[gate.name]) for gate in reviewed},
            **last.result.to_dict(),
            "outcome": self.name(unchecked),
            "attempts": len(self.attempts),
            "fixes": list(dict.fromkeys(fixes)),
            "unchecked": [*unchecked, *self._unread()],
        }

    def refusal(self, usage: Any) -> ApiError:
        """Build the 422. It has codes and no messages, because those quote the reply."""
        last, tries = self.attempts[-1], len(self.attempts)
        details = {"mode": last.result.mode, "codes": refusal_codes(last), "attempts": tries}
        details["usage"] = usage
        for gate in self.checks.gates:
            if (review := last.reviews.get(gate.name)) and not review.passes:
                details |= gate.refusal(review)
        message = str(ContractError(self.attempts))
        return ApiError(422, "contract_violation", message, details=details)
