"""The rules that users hold."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from stipule.enforcement.loop import Loop, Messages
from stipule.enforcement.outcome import Enforced
from stipule.runtime.bundle import Bundle
from stipule.runtime.context import References
from stipule.runtime.engine import RuleSet
from stipule.runtime.errors import StaleBundleError, wrong_type
from stipule.runtime.spec import LAST_PHASE

Answer = str | tuple[str, str | None]


class Rules(RuleSet):
    """Compiled rules, from `stipule.load`. They are immutable, thread-safe and picklable."""

    __slots__ = ()

    def __init__(
        self, bundle: Bundle, phase: int = LAST_PHASE, overrides: Mapping[str, str] | None = None
    ) -> None:
        try:
            super().__init__(bundle, phase, overrides)
        except StaleBundleError:
            from stipule.compiler import recompile

            super().__init__(recompile(bundle), phase, overrides)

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
    ) -> Enforced:
        """Get a reply that keeps the contract: generate, fix, check, and only then re-prompt.

        Raises `ContractError` if no attempt is valid, unless there is a `fallback` text. `scrub`
        and `ground` switch on the gates, and hold the options of the functions of those names.
        Any exception leaves with the attempts so far in its `attempts` attribute.
        """
        _require_callable(generate)
        loop = Loop(
            self._mode(mode), messages, max_attempts, references, phase, fallback, scrub, ground
        )
        with loop:
            while request := loop.next_request():
                loop.take(generate(request.messages, **request.options))
        return loop.finish()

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
    ) -> Enforced:
        """Do as `enforce` does, with an async `generate`."""
        _require_callable(generate)
        loop = Loop(
            self._mode(mode), messages, max_attempts, references, phase, fallback, scrub, ground
        )
        with loop:
            while request := loop.next_request():
                answer = generate(request.messages, **request.options)
                await loop.atake(await answer if isinstance(answer, Awaitable) else answer)
        return loop.finish()


def _require_callable(generate: object) -> None:
    if not callable(generate):
        raise wrong_type("generate", "a function", generate)
