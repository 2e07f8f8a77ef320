"""The rules that users hold: the public face of an engine."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, Self

from stipule.enforcement.conversation import Answer, Conversation, Messages, new_loop
from stipule.enforcement.gates import Gate
from stipule.enforcement.outcome import Enforced
from stipule.enforcement.prompts import instructions
from stipule.engines import PortableEngine
from stipule.runtime.bundle import Bundle
from stipule.runtime.context import NO_CONTEXT, Blocks, Context, Given, References, ToolCalls
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError, wrong_type
from stipule.runtime.repair.fixing import Fixed, fix
from stipule.runtime.repair.in_flight import MendingStream
from stipule.runtime.result import Result
from stipule.runtime.stream import Stream


class Rules:
    """Compiled rules, from `stipule.load`. They are immutable, thread-safe and picklable."""

    __slots__ = ("_engine",)

    def __init__(self, compiled: Engine | Bundle) -> None:
        self._engine = compiled if isinstance(compiled, Engine) else PortableEngine(compiled)

    @property
    def modes(self) -> tuple[str, ...]:
        """The modes' own names."""
        return self._engine.names

    @property
    def rules_hash(self) -> str:
        """A name for these rules and overrides, the same on every machine."""
        return self._engine.rules_hash

    def configure(
        self, *, phase: int | None = None, overrides: Mapping[str, str] | None = None
    ) -> Self:
        """Copy these rules with another usual phase, or with codes set to another severity.

        `overrides` maps a code to `"error"`, `"warning"` or `"off"`, in every phase.
        """
        return type(self)(self._engine.configure(phase=phase, overrides=overrides))

    def check(
        self,
        text: str,
        mode: str,
        *,
        blocks: Blocks | None = None,
        references: References | None = None,
        phase: int | None = None,
        finish_reason: str | None = None,
        given: Given | None = None,
        tool_calls: ToolCalls | None = None,
        role: str = "assistant",
    ) -> Result:
        """Check a reply against a mode's contract.

        `blocks` maps a tag to raw JSON or a parsed object that came apart from the text.
        `references` maps each known fact id to its `title` and `url`. `given` has the values that
        the mode declares, and each of `tool_calls` a `name` and `arguments`. With the `role`
        `user` or `tool`, the text is held to the mode's input rules.
        """
        try:
            found = self._engine.by_name[mode]
        except (KeyError, TypeError):
            found = self._engine.mode(mode)
        if role != "assistant":
            found = found.for_role(role)
        is_plain = references is None and phase is None and given is None
        if is_plain and finish_reason is None and tool_calls is None:
            result = found.check_plainly(text, blocks)
            if result is not None:
                return result
        context = Context(blocks, references, phase, finish_reason, given, tool_calls)
        return found.check(text, context)

    def check_many(
        self,
        texts: Iterable[str],
        mode: str,
        *,
        references: References | None = None,
        phase: int | None = None,
        given: Given | None = None,
    ) -> list[Result]:
        """Check many replies in one mode. The results are those of `check`, in order."""
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            raise wrong_type("texts", "a list of strings", texts)
        found, results = self._engine.mode(mode), list[Result]()
        is_plain = references is None and phase is None and given is None
        context = (
            NO_CONTEXT if is_plain else Context(references=references, phase=phase, given=given)
        )
        found.check_context(context)
        for text in texts:
            try:
                results.append(found.check(text, context))
            except InputError as error:
                raise InputError(f"text {len(results)}: {error}") from None
        return results

    def fix(
        self,
        text: str,
        mode: str,
        *,
        blocks: Blocks | None = None,
        references: References | None = None,
        phase: int | None = None,
        finish_reason: str | None = None,
        given: Given | None = None,
        tool_calls: ToolCalls | None = None,
        role: str = "assistant",
    ) -> Fixed:
        """Make the mode's safe edits to a reply and its tool calls, and check what comes out."""
        context = Context(blocks, references, phase, finish_reason, given, tool_calls)
        return fix(self._engine.mode(mode).for_role(role), text, context)

    def stream(
        self,
        mode: str,
        *,
        references: References | None = None,
        phase: int | None = None,
        given: Given | None = None,
        fix: bool = False,
    ) -> Stream:
        """Begin to check a reply that arrives in chunks. With `fix`, edits are made on the way."""
        context = Context(references=references, phase=phase, given=given)
        return (MendingStream if fix else Stream)(self._engine.mode(mode), context)

    def instructions(self, mode: str) -> str:
        """Write a mode's contract as a system prompt."""
        return instructions(self._engine.mode(mode))

    def enforce(
        self,
        generate: Callable[..., Answer],
        messages: Messages,
        mode: str,
        *,
        max_attempts: int = 2,
        references: References | None = None,
        phase: int | None = None,
        fallback: str | None = None,
        scrub: bool | Mapping[str, Any] | None = None,
        ground: Mapping[str, Any] | None = None,
        gates: Sequence[Gate] = (),
        given: Given | None = None,
    ) -> Enforced:
        """Get a reply that keeps the contract: generate, fix, check, and only then re-prompt.

        The messages are first held to the input rules. Raises `ContractError` if they break those
        or no attempt is valid, unless there is a `fallback` text. `scrub` and `ground` switch on
        those gates, and hold the options of the functions of those names; `gates` are your own.
        Any exception leaves with the attempts so far in its `attempts`.
        """
        context = Context(
            references=references, phase=phase, given=given, max_attempts=max_attempts
        )
        loop = new_loop(self._engine.mode(mode), context, scrub, ground, gates)
        return Conversation(loop, generate, messages, fallback).run()

    async def aenforce(
        self,
        generate: Callable[..., Awaitable[Answer]],
        messages: Messages,
        mode: str,
        *,
        max_attempts: int = 2,
        references: References | None = None,
        phase: int | None = None,
        fallback: str | None = None,
        scrub: bool | Mapping[str, Any] | None = None,
        ground: Mapping[str, Any] | None = None,
        gates: Sequence[Gate] = (),
        given: Given | None = None,
    ) -> Enforced:
        """Do as `enforce` does, with an async `generate`."""
        context = Context(
            references=references, phase=phase, given=given, max_attempts=max_attempts
        )
        loop = new_loop(self._engine.mode(mode), context, scrub, ground, gates)
        return await Conversation(loop, generate, messages, fallback).arun()

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        engine = self._engine
        return self._unpickle, (engine.bundle.to_bytes(), engine.phase, engine.overrides)

    @classmethod
    def _unpickle(cls, data: bytes, phase: int, overrides: Mapping[str, str]) -> Self:
        return cls(PortableEngine(Bundle.from_bytes(data, "the pickled rules"), phase, overrides))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.rules_hash}: {', '.join(self.modes)}>"


def engine_of(rules: Rules) -> Engine:
    """Give the engine behind a user's rules. This is the one way in, and it is not public."""
    return rules._engine  # noqa: SLF001
