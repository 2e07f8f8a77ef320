"""The loop behind `enforce`, with no calls of its own, so that any caller can drive it.

while request := loop.next_request():
    loop.take(generate(request.messages, **request.options))
return loop.finish()
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from stipule.enforcement.gates import Gates
from stipule.enforcement.outcome import Attempt, ContractError, Enforced, Generation
from stipule.runtime.context import References, checked_references
from stipule.runtime.errors import InputError, wrong_type
from stipule.runtime.instructions import broken_rules, complaints
from stipule.runtime.mode import Mode
from stipule.runtime.repair.blocks import parse_block, split_blocks
from stipule.runtime.repair.fixing import Fixer

Messages = Sequence[Mapping[str, Any]]

_OPENING = "Your reply cannot be shown yet:"
_CLOSING = (
    "Write the whole reply again with all of this put right. "
    "Add no fact or source that you were not given, and write the reply alone, "
    "with no introduction or apology."
)


class Request(NamedTuple):
    """The arguments of one call of `generate`."""

    messages: list[Any]
    options: dict[str, Any]


class Loop:
    """One reply, from the first request to the outcome."""

    def __init__(
        self,
        mode: Mode,
        messages: Messages,
        max_attempts: int = 2,
        references: References | None = None,
        phase: int | None = None,
        fallback: str | None = None,
        scrub: bool | Mapping[str, Any] | None = None,
        ground: Mapping[str, Any] | None = None,
    ) -> None:
        if isinstance(messages, str | bytes) or not isinstance(messages, Sequence):
            raise wrong_type("messages", "a list of chat messages", messages)
        if type(max_attempts) is not int or max_attempts < 1:
            raise InputError(
                f"`max_attempts` must be a whole number from 1, not {max_attempts!r:.40}"
            )
        if not isinstance(fallback, str | None):
            raise wrong_type("fallback", "a string", fallback)
        self._mode, self._judge, self._messages = mode, mode.judge(phase), list(messages)
        self._references = None if references is None else checked_references(references)
        self._max_attempts, self._fallback = max_attempts, fallback
        self._gates = Gates(scrub, ground)
        self.attempts: list[Attempt] = []

    def next_request(self) -> Request | None:
        """Say what to ask the model next, if anything."""
        if not self.attempts:
            return Request(list(self._messages), {})
        last = self.attempts[-1]
        # No rewrite can mend evidence that is missing or beside the point.
        hopeless = last.verdict is not None and last.verdict.decision == "RETRY"
        if last.valid or hopeless or len(self.attempts) >= self._max_attempts:
            return None
        return self._reprompt(last)

    def _reprompt(self, last: Attempt) -> Request:
        lines = complaints(self._mode, last.result, last.text)
        if last.scrubbed is not None:
            flags = last.scrubbed.contraindications
            lines += [f"{flag.details} {flag.recommendation}" for flag in flags]
        if last.verdict is not None:
            hints = last.verdict.revision_hints
            lines += [hints] if hints else last.verdict.issues
        prompt = "\n".join([_OPENING, *(f"- {line}" for line in lines), "", _CLOSING])
        # Some providers refuse an empty turn.
        said = [{"role": "assistant", "content": last.generated}] * bool(last.generated.strip())

        asks = [rule.reprompt for rule in broken_rules(self._mode, last.result) if rule.reprompt]
        options: dict[str, Any] = {}
        if limits := [ask.max_tokens for ask in asks if ask.max_tokens is not None]:
            options["max_tokens"] = max(limits)
        if temperatures := [ask.temperature for ask in asks if ask.temperature is not None]:
            options["temperature"] = min(temperatures)
        return Request([*self._messages, *said, {"role": "user", "content": prompt}], options)

    def take(self, answer: object) -> Attempt:
        """Fix, scrub, check and ground what the model said."""
        generated, reason = _generation(answer)
        mode, references, phase = self._mode, self._references, self._judge.phase
        fixed = Fixer(mode, self._judge, None, references, reason).fix(generated)
        original = (
            mode.check(generated, None, references, phase, reason) if fixed.edits else fixed.result
        )

        text, contents, exact = split_blocks(mode, fixed.text)
        scrubbed = self._gates.scrub(text)
        # Softer wording may mend an error. A lost block or an added box would only hide one.
        reworded = exact and scrubbed is not None and scrubbed.status == "modified"
        if scrubbed is not None and scrubbed.status != "blocked":
            text = scrubbed.text
        if fixed.result.valid or reworded:
            result = mode.check(text, contents, references, phase, reason)
        else:
            text, result = fixed.text, fixed.result

        blocks = {tag: parse_block(content) for tag, content in contents.items()}
        attempt = Attempt(generated, reason, original, fixed.edits, text, blocks, result, scrubbed)
        if attempt.valid:
            verdict = self._gates.ground(text, len(self.attempts) + 1, self._max_attempts)
            attempt = attempt._replace(verdict=verdict)
        self.attempts.append(attempt)
        return attempt

    async def atake(self, answer: object) -> Attempt:
        """Do as `take` does. A gate may run a model or write a log, so it gets a thread."""
        if not self._gates.any_on:
            return self.take(answer)
        import asyncio

        return await asyncio.to_thread(self.take, answer)

    def finish(self) -> Enforced:
        """Give the valid reply or the fallback, or raise `ContractError`."""
        last = self.attempts[-1]
        if last.valid:
            return Enforced(last.text, last.blocks, last.result, self.attempts)
        if self._fallback is None:
            raise ContractError(self.attempts)
        return Enforced(self._fallback, {}, last.result, self.attempts, fell_back=True)

    def __enter__(self) -> None:
        """Begin a stretch in which any exception is given the attempts made so far."""

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is not None:
            vars(error)["attempts"] = self.attempts


def _generation(answer: object) -> Generation:
    if isinstance(answer, str):
        return Generation(answer)
    if isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[0], str):
        return Generation(*answer)
    hint = "; use `aenforce` with an async function" * hasattr(answer, "__await__")
    kind = type(answer).__name__
    raise InputError(f"`generate` must return text, or text and a finish reason, not {kind}{hint}")
