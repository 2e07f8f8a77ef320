"""The loop behind `enforce`. It calls no model and knows no provider, so any caller can drive it.

loop.take(first_answer)
while feedback := loop.feedback():
    loop.take(ask_again(feedback))
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from msgspec.structs import replace

from stipule.enforcement.gates import Gate, Review
from stipule.enforcement.gates.contract import ContractGate
from stipule.enforcement.outcome import Attempt, Generation
from stipule.enforcement.prompts import reprompt, unmade_calls
from stipule.runtime.context import Context
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode
from stipule.runtime.repair.blocks import split_blocks
from stipule.runtime.repair.edits import Edit, apply_edits
from stipule.runtime.repair.fixing import fix
from stipule.runtime.repair.json_strings import is_json
from stipule.runtime.result import located

# The gates whose own results have a field in `Attempt`.
_BY_NAME = ("scrub", "ground")
#: Is given a gate's name, and holds for as long as that gate works.
Watch = Callable[[str], AbstractContextManager[object]]


class Feedback(NamedTuple):
    """What the model `said` (masked), the `prompt` that asks again, and that call's options."""

    said: str
    prompt: str
    options: dict[str, Any]

    def messages(self) -> list[dict[str, str]]:
        """Give the turns to add to the conversation. Some providers refuse an empty one."""
        said = [{"role": "assistant", "content": self.said}] if self.said.strip() else []
        return [*said, {"role": "user", "content": self.prompt}]


class Loop:
    """One reply, from the first answer to the last. A bad option fails before any is asked for."""

    def __init__(
        self, mode: Mode, gates: Sequence[Gate], context: Context, watch: Watch = nullcontext
    ) -> None:
        if type(limit := context.max_attempts) is not int or limit < 1:
            raise InputError(f"`max_attempts` must be a whole number from 1, not {limit!r:.40}")
        if len({gate.name for gate in gates}) < len(gates):
            raise InputError("two gates have the same `name`")
        self._contract, self._gates, self._watch = ContractGate(mode), gates, watch
        self.mode, self.context, self._limit = mode, context, limit
        for gate in (self._contract, *gates):
            gate.prepare(context)
        self.attempts: list[Attempt] = []

    def take(self, answer: Generation) -> Attempt:
        """Fix what the model said, run the gates that edit, check it, and run the final gates."""
        mode, number = self.mode, len(self.attempts) + 1
        reason, calls = answer.finish_reason, answer.tool_calls
        context = replace(self.context, finish_reason=reason, tool_calls=calls, attempt=number)
        with self._watch(self._contract.name):
            fixed = fix(mode, answer.text, context)
        is_edited = fixed.edits or list(fixed.tool_calls or ()) != list(calls or ())
        original = mode.check(answer.text, context) if is_edited else fixed.result
        context = replace(context, tool_calls=fixed.tool_calls) if calls else context
        split = split_blocks(mode, fixed.text)

        text, reviews = split.text, {}
        gates = () if calls and not text.strip() else self._gates
        for gate in gates:
            if not gate.final:
                reviews[gate.name] = review = self._review(gate, text, context)
                text = apply_edits(text, review.edits) if review.passes else text
        # Softer wording may mend an error. A lost block or an added notice would only hide one.
        only_reworded = all(review.decision in ("deliver", "skip") for review in reviews.values())
        if fixed.result.valid or (split.exact and text != split.text and only_reworded):
            self._checked = self._contract.review(text, replace(context, blocks=split.contents))
        else:
            text, self._checked = fixed.text, self._contract.review(fixed.text, context)
        for gate in gates:
            if gate.final and all(review.passes for review in (self._checked, *reviews.values())):
                reviews[gate.name] = self._review(gate, text, context)

        scrubbed, verdict = (reviews[n].detail if n in reviews else None for n in _BY_NAME)
        made = (original, fixed.edits, text, split.blocks(), self._checked.detail)
        attempt = Attempt(answer.text, reason, *made, scrubbed, verdict)
        attempt.reviews, attempt.generated_calls = reviews, list(calls or ())
        attempt.tool_calls = list(fixed.tool_calls or ())
        self.attempts.append(attempt)
        return attempt

    async def atake(self, answer: Generation) -> Attempt:
        """Do as `take` does. A gate may run a model or write a log, so it gets a thread."""
        if not self._gates:
            return self.take(answer)
        import asyncio

        return await asyncio.to_thread(self.take, answer)

    def feedback(self) -> Feedback | None:
        """Say how to ask again, unless the last attempt is valid or there is to be no other."""
        last = self.attempts[-1]
        hopeless = any(review.decision == "refuse" for review in last.reviews.values())
        if last.valid or hopeless or len(self.attempts) >= self._limit:
            return None
        lines = self._contract.feedback(last.text, self._checked)
        for gate in self._gates:
            if gate.name in last.reviews:
                lines += gate.feedback(last.text, last.reviews[gate.name])
        prompt = reprompt(lines, unmade_calls(self.mode, last))
        return Feedback(last.original.covered_text, prompt, self._contract.options(self._checked))

    def _review(self, gate: Gate, text: str, context: Context) -> Review:
        with self._watch(gate.name):
            review = gate.review(text, context)
        if gate.final and review.edits:
            raise InputError(f"the gate `{gate.name}` is final, so it can make no edits")
        edits = _within_json(text, review.edits) if context.wants_json else review.edits
        return review._replace(findings=located(text, review.findings), edits=edits)


def _within_json(text: str, edits: Sequence[Edit]) -> Sequence[Edit]:
    """Leave out the edits that would make JSON unreadable, such as a notice above it."""
    if not is_json(text) or is_json(apply_edits(text, edits)):
        return edits
    return [edit for edit in edits if is_json(apply_edits(text, [edit]))]
