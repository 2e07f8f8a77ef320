"""Drive the loop with a caller's own `generate`."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import Any

from stipule.enforcement.gates import Gate
from stipule.enforcement.inputs import Input
from stipule.enforcement.loop import Loop
from stipule.enforcement.outcome import Attempt, ContractError, Enforced, Generation
from stipule.runtime.context import Context
from stipule.runtime.errors import InputError, wrong_type
from stipule.runtime.mode import Mode

Answer = str | tuple[str, str | None]
Messages = Sequence[Mapping[str, Any]]


def new_loop(mode: Mode, context: Context, scrub: Any, ground: Any, own: Sequence[Gate]) -> Loop:
    """Begin a loop with the built-in gates that are on, and then the caller's own."""
    from stipule.enforcement.gates.options import builtin_gates

    if not isinstance(own, Sequence) or not all(isinstance(gate, Gate) for gate in own):
        raise InputError("`gates` must be a list of `stipule.Gate` objects")
    gates, context = builtin_gates(context, scrub, ground)
    loop = Loop(mode, [*gates, *own], context)
    loop.prepare()
    return loop


class Conversation:
    """The calls of `generate` for one reply. An exception in one is given the attempts so far."""

    def __init__(
        self, loop: Loop, generate: Callable[..., Any], messages: Messages, fallback: str | None
    ) -> None:
        if not callable(generate):
            raise wrong_type("generate", "a function", generate)
        if isinstance(messages, str | bytes) or not isinstance(messages, Sequence):
            raise wrong_type("messages", "a list of chat messages", messages)
        if not isinstance(fallback, str | None):
            raise wrong_type("fallback", "a string", fallback)
        self._loop, self._generate, self._input = loop, generate, Input(loop.mode, loop.context)
        self._messages, self._fallback = list(messages), fallback
        self._attempts: list[Attempt] = []

    def run(self) -> Enforced:
        """Ask until the loop has its outcome."""
        with self:
            for messages, options in self._calls():
                self._take(_generation(self._generate(messages, **options)))
        return self._outcome()

    async def arun(self) -> Enforced:
        """Do as `run` does, with an async `generate`."""
        import asyncio

        with self:
            for messages, options in self._calls():
                answer = self._generate(messages, **options)
                said = _generation(await answer if isinstance(answer, Awaitable) else answer)
                if self._loop.gates:  # a gate may run a model or write a log, so it gets a thread
                    await asyncio.to_thread(self._take, said)
                else:
                    self._take(said)
        return self._outcome()

    def _take(self, answer: Generation) -> None:
        self._attempts.append(self._loop.take(answer, len(self._attempts) + 1))

    def _calls(self) -> Iterator[tuple[list[Any], dict[str, Any]]]:
        self._messages = self._input.mended(self._messages)
        if self._input.refusal is not None:
            return
        yield list(self._messages), {}
        while feedback := self._loop.feedback(self._attempts):
            yield [*self._messages, *feedback.messages()], feedback.options

    def _outcome(self) -> Enforced:
        attempts, refusal = self._attempts, self._input.refusal
        if attempts and (last := attempts[-1]).valid:
            outcome = Enforced(last.text, last.blocks, last.result, attempts)
            outcome.tool_calls = last.tool_calls
            return outcome
        error = ContractError(attempts, refusal)
        if self._fallback is None:
            raise error
        outcome = Enforced(self._fallback, {}, error.result, attempts, fell_back=True)
        outcome.tool_calls = []
        return outcome

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is not None:
            vars(error)["attempts"] = self._attempts


def _generation(answer: object) -> Generation:
    if isinstance(answer, str):
        return Generation(answer)
    if isinstance(answer, Generation) and answer.tool_calls and answer.text is None:
        return Generation("", answer.finish_reason, answer.tool_calls)  # as providers give it
    if isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[0], str):
        return answer if isinstance(answer, Generation) else Generation(*answer)
    hint = "; use `aenforce` with an async function" * hasattr(answer, "__await__")
    kind = type(answer).__name__
    raise InputError(f"`generate` must return text, or text and a finish reason, not {kind}{hint}")
