"""Check a contract in the LiteLLM proxy."""

from collections.abc import AsyncIterator
from typing import Any

from fastapi import HTTPException
from litellm.integrations.custom_guardrail import CustomGuardrail
from litellm.types.guardrails import GuardrailEventHooks

from stipule.enforcement.inputs import Input, system_prompt
from stipule.enforcement.outcome import error_codes
from stipule.enforcement.rules import engine_of
from stipule.integrations.contract import rules_with, shown
from stipule.io.references import read_references
from stipule.protocols import Turn
from stipule.protocols.chat_completions import CHAT_COMPLETIONS
from stipule.protocols.chat_completions.choices import read_choice
from stipule.runtime.context import Context, ToolCalls
from stipule.runtime.errors import InputError

__all__ = ["ContractGuardrail"]


def _refusal(reason: str, kind: str = "contract_violation", status: int = 422) -> Exception:
    error: Exception = HTTPException(status, detail={"error": f"{kind}: {reason}"})
    return error


def _choices(response: Any) -> list[Any]:
    """List a chat completion's choices. Text in any other shape would go unchecked, so fails."""
    if getattr(response, "object", None) not in ("chat.completion", "chat.completion.chunk"):
        raise _refusal("this guardrail reads chat completions only")
    return list(response.choices)


class ContractGuardrail(CustomGuardrail):
    """Makes the safe edits to each reply, and refuses one that still has an error.

    LiteLLM's own `mode` says when a guardrail runs, so ours is called `contract` here.
    """

    def __init__(
        self,
        contract: str | None = None,
        rules_path: str | None = None,
        references_path: str | None = None,
        phase: int | None = None,
        given: dict[str, Any] | None = None,
        **more: Any,
    ) -> None:
        if contract is None:
            raise InputError("name a mode in the guardrail's `litellm_params`: `contract: NAME`")
        self._mode = contract
        self._rules = rules_with(contract, rules_path).configure(phase=phase)
        self._references = read_references(references_path) if references_path else None
        self._given, self._found = given or {}, engine_of(self._rules).mode(contract)
        hooks = [GuardrailEventHooks.pre_call, GuardrailEventHooks.post_call]
        if self._found.input and "pre_call" not in str(more.get("event_hook")):
            raise InputError(f"{contract} has input rules; set `mode: [pre_call, post_call]`")
        super().__init__(**more | {"supported_event_hooks": hooks})

    def _given_in(self, request: dict[str, Any]) -> dict[str, Any]:
        """Join a request's `metadata.given` with the values that it cannot change."""
        own = (
            (request.get("metadata") or {}).get("given")
            if self._found.spec.givens or self._found.input
            else None
        )
        system = {"system": system_prompt(request.get("messages"))}
        return (own if isinstance(own, dict) else {}) | system | self._given

    def _mended(self, turn: Turn, request: dict[str, Any]) -> tuple[str | None, ToolCalls]:
        try:
            fixed = self._rules.fix(
                turn.text or "",
                self._mode,
                references=self._references,
                finish_reason=turn.finish_reason,
                given=self._given_in(request),
                tool_calls=turn.tool_calls,
            )
        except InputError as error:
            raise _refusal(str(error), "invalid_request_error", 400) from None
        if not fixed.result.valid:
            # Codes only: messages quote the reply, which the caller must not see.
            raise _refusal(", ".join(error_codes(fixed.result)))
        return turn.text and shown(self._rules, self._mode, fixed.text), fixed.tool_calls or ()

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: Any
    ) -> dict[str, Any]:
        """Mend or refuse the input."""
        checked = Input(self._found, Context(given=self._given_in(data)))
        try:
            for name in ("messages", "input", "prompt") if self._found.input else ():
                if isinstance(value := data.get(name), list | str):
                    data[name] = (
                        checked.mended(value) if isinstance(value, list) else checked.content(value)
                    )
        except InputError as error:
            raise _refusal(str(error), "invalid_request_error", 400) from None
        if checked.refusal is not None:
            raise _refusal(", ".join(error_codes(checked.refusal)), "input_violation")
        return data

    async def async_post_call_success_hook(
        self, data: dict[str, Any], user_api_key_dict: Any, response: Any
    ) -> Any:
        """Mend or refuse a whole answer. Embeddings, images and the like have no reply."""
        is_text = any(hasattr(response, name) for name in ("choices", "output"))
        for at, choice in enumerate(
            _choices(response) if is_text or isinstance(response, dict) else ()
        ):
            turn = read_choice(choice.model_dump(), at)
            if turn.text is None and not turn.tool_calls:
                continue
            text, calls = self._mended(turn, data)
            if (text, calls) != (turn.text, turn.tool_calls or ()):
                choice.logprobs = None  # they spell out the text as it was
                choice.message.content = text
                _put_arguments(_callees(choice.message), calls)
        return response

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: Any, request_data: dict[str, Any]
    ) -> AsyncIterator[Any]:
        """Hold a stream to its end, and then send it with the mended text and calls."""
        chunks, assembly = [chunk async for chunk in response], CHAT_COMPLETIONS.assembly()
        parts = [choice for chunk in chunks for choice in _choices(chunk)]
        assembly.take({"choices": [choice.model_dump() for choice in parts]})
        for at, whole in enumerate((assembly.whole(True) or {})["choices"]):
            turn = read_choice(whole, at)
            if turn.text is None and not turn.tool_calls:
                continue
            text, calls = self._mended(turn, request_data)
            if (text, calls) == (turn.text, turn.tool_calls or ()):
                continue
            own = [choice for choice in parts if choice.index == turn.index]
            for choice in own:
                choice.delta.content, choice.logprobs = None, None
            own[0].delta.content = text
            if calls != (turn.tool_calls or ()):
                _put_arguments(
                    [callee for choice in own for callee in _callees(choice.delta)], calls
                )
        for chunk in chunks:
            yield chunk


def _callees(message: Any) -> list[Any]:
    listed = [call.function for call in message.tool_calls or ()]
    return listed + [message.function_call] * bool(getattr(message, "function_call", None))


def _put_arguments(callees: list[Any], calls: ToolCalls) -> None:
    """Give each call's first piece all its arguments. Where that is not sure, deliver nothing."""
    firsts = [callee for callee in callees if callee is not None and callee.name]
    if [callee.name for callee in firsts] != [call["name"] for call in calls]:
        raise _refusal("a tool call needs an edit that cannot be made")
    for callee in filter(None, callees):
        callee.arguments = ""
    for callee, call in zip(firsts, calls, strict=True):
        callee.arguments = call["arguments"]
