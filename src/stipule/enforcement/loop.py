"""The loop behind `enforce`. It calls no model and knows no provider, so any caller can drive it.

attempts = [loop.take(first_answer, 1)]
while feedback := loop.feedback(attempts):
    attempts.append(loop.take(ask_again(feedback), len(attempts) + 1))
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from msgspec.structs import replace

from stipule.enforcement.gates import Gate, Review
from stipule.enforcement.outcome import Attempt, Generation
from stipule.enforcement.prompts import asked_options, reprompt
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


class Loop(NamedTuple):
    """What a request's replies are held to. Its driver keeps the attempts, so replies share it."""

    mode: Mode
    gates: Sequence[Gate]
    context: Context
    watch: Watch = nullcontext

    def prepare(self) -> None:
        """Fail for a bad option, before any answer is asked for."""
        if type(limit := self.context.max_attempts) is not int or limit < 1:
            raise InputError(f"`max_attempts` must be a whole number from 1, not {limit!r:.40}")
        if len({gate.name for gate in self.gates}) < len(self.gates):
            raise InputError("two gates have the same `name`")
        self.mode.check_context(self.context)
        for gate in self.gates:
            gate.prepare(self.context)

    def take(self, answer: Generation, number: int) -> Attempt:
        """Fix what the model said, run the gates that edit, check it, and run the final gates."""
        mode, reason, calls = self.mode, answer.finish_reason, answer.tool_calls
        context = replace(self.context, finish_reason=reason, tool_calls=calls, attempt=number)
        # Fixes come before any gate, since they need the reply's blocks.
        with self.watch("contract"):
            fixed = fix(mode, answer.text, context)
        is_edited = fixed.edits or list(fixed.tool_calls or ()) != list(calls or ())
        original = mode.check(answer.text, context) if is_edited else fixed.result
        context = replace(context, tool_calls=fixed.tool_calls) if calls else context
        split = split_blocks(mode, fixed.text)

        text, reviews = split.text, {}
        gates = () if calls and not text.strip() else self.gates
        for gate in gates:
            if not gate.final:
                reviews[gate.name] = review = self._review(gate, text, context)
                text = apply_edits(text, review.edits) if review.passes else text
        # Softer wording may mend an error. A lost block or an added notice would only hide one.
        only_reworded = all(review.decision in ("deliver", "skip") for review in reviews.values())
        if fixed.result.valid or (split.exact and text != split.text and only_reworded):
            result = mode.check(text, replace(context, blocks=split.contents))
        else:
            text, result = fixed.text, mode.check(fixed.text, context)
        for gate in gates:
            if gate.final and result.valid and all(review.passes for review in reviews.values()):
                reviews[gate.name] = self._review(gate, text, context)

        scrubbed, verdict = (reviews[n].detail if n in reviews else None for n in _BY_NAME)
        made = (original, fixed.edits, text, split.blocks(), result)
        attempt = Attempt(answer.text, reason, *made, scrubbed, verdict)
        attempt.reviews, attempt.generated_calls = reviews, list(calls or ())
        attempt.tool_calls = list(fixed.tool_calls or ())
        return attempt

    def feedback(self, attempts: Sequence[Attempt]) -> Feedback | None:
        """Say how to ask again, unless the last attempt is valid or there is to be no other."""
        last = attempts[-1]
        reviews = self.reviews_of(last)
        hopeless = any(review.decision == "refuse" for _, review in reviews)
        if last.valid or hopeless or len(attempts) == self.context.max_attempts:
            return None
        lines = [line for gate, review in reviews for line in gate.feedback(last.text, review)]
        prompt = reprompt(self.mode, last, lines)
        return Feedback(last.original.covered_text, prompt, asked_options(self.mode, last.result))

    def reviews_of(self, attempt: Attempt) -> list[tuple[Gate, Review]]:
        """Pair each gate that saw an attempt with what it said."""
        return [(g, attempt.reviews[g.name]) for g in self.gates if g.name in attempt.reviews]

    def _review(self, gate: Gate, text: str, context: Context) -> Review:
        with self.watch(gate.name):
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
