"""Check a contract in the LiteLLM proxy."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import HTTPException
from litellm.integrations.custom_guardrail import CustomGuardrail
from litellm.types.guardrails import GuardrailEventHooks
from msgspec.structs import replace

from stipule.enforcement.inputs import Input
from stipule.enforcement.loading import load_engine
from stipule.enforcement.outcome import error_codes
from stipule.io.references import read_references
from stipule.protocols import Json, Turn, member
from stipule.protocols.chat_completions import CHAT_COMPLETIONS
from stipule.protocols.chat_completions.choices import read_choice
from stipule.runtime.context import Context, ToolCalls
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode
from stipule.runtime.repair.blocks import without_thoughts
from stipule.runtime.repair.fixing import fix, masked

__all__ = ["ContractGuardrail"]

_JUDGED = ("role", "content", "tool_calls", "function_call")
_OPAQUE = ("id", "data", "signature")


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
        self._mode = load_engine(rules_path).configure(phase=phase).mode(contract)
        self._references = read_references(references_path) if references_path else None
        self._given = given or {}
        hooks = [GuardrailEventHooks.pre_call, GuardrailEventHooks.post_call]
        if self._mode.input and "pre_call" not in str(more.get("event_hook")):
            raise InputError(f"{contract} has input rules; set `mode: [pre_call, post_call]`")
        super().__init__(**more | {"supported_event_hooks": hooks})

    def _context(self, request: dict[str, Any]) -> Context:
        """Join a request's `metadata.given` with the values that it cannot change."""
        own = member(request, "metadata", "given")
        given = {**(own if isinstance(own, dict) else {}), **self._given}
        given["system"] = CHAT_COMPLETIONS.system_prompt(request)
        return Context(references=self._references, given=given)

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: Any
    ) -> dict[str, Any]:
        """Mend or refuse the input."""
        checked = Input(self._mode, self._context(data))
        with _bad_requests():
            for name in ("messages", "input", "prompt"):
                if isinstance(data.get(name), list):
                    data[name] = checked.mended(data[name])
                elif isinstance(data.get(name), str):
                    data[name] = checked.content(data[name])
        if checked.refusal is not None:
            raise _refusal(", ".join(error_codes(checked.refusal)), "input_violation")
        return data

    async def async_post_call_success_hook(
        self, data: dict[str, Any], user_api_key_dict: Any, response: Any
    ) -> Any:
        """Mend or refuse a whole answer. Embeddings, images and the like have no reply."""
        is_text = any(hasattr(response, name) for name in ("choices", "output"))
        for choice in _choices(response) if is_text or isinstance(response, dict) else ():
            self._mend(choice.model_dump(), [choice], "message", data)
        return response

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: Any, request_data: dict[str, Any]
    ) -> AsyncIterator[Any]:
        """Hold a stream to its end, and then send it with the mended text and calls."""
        chunks = [chunk async for chunk in response]
        parts = [choice for chunk in chunks for choice in _choices(chunk)]
        assembly = CHAT_COMPLETIONS.assembly(request_data, ())
        assembly.take({"choices": [choice.model_dump() for choice in parts]})
        assembly.ended = True
        for whole in member(assembly.whole(), "choices"):
            own = [choice for choice in parts if choice.index == whole["index"]]
            self._mend(whole, own, "delta", request_data)
        for chunk in chunks:
            yield chunk

    def _mend(self, whole: Json, choices: list[Any], holder: str, request: Json) -> None:
        """Make the edits that a `whole` choice needs, in the `message` or each `delta` it is of."""
        turn, pieces = read_choice(whole, 0), [getattr(choice, holder) for choice in choices]
        context, message = self._context(request), member(turn.fields, "message")
        with _bad_requests():
            changes = {
                name: new
                for name, old in message.items()
                if name not in _JUDGED and (new := _masked(self._mode, old, context)) != old
            }
            if not turn.is_refusal:
                changes |= self._fixes(turn, context)
        if calls := changes.pop("tool_calls", None):
            _put_arguments(pieces, calls)
        for name, new in changes.items():
            for at, piece in enumerate(pieces):
                setattr(piece, name, None if at else new)
        for choice in choices if changes or calls else ():
            choice.logprobs = None  # they spell out the text as it was

    def _fixes(self, turn: Turn, context: Context) -> dict[str, Any]:
        context = replace(context, finish_reason=turn.finish_reason, tool_calls=turn.tool_calls)
        fixed = fix(self._mode, turn.text or "", context)
        if not fixed.result.valid:
            # Codes only: messages quote the reply, which the caller must not see.
            raise _refusal(", ".join(error_codes(fixed.result)))
        text = turn.text and without_thoughts(self._mode, fixed.text)
        pairs = {"content": (turn.text, text), "tool_calls": (turn.tool_calls, fixed.tool_calls)}
        return {name: new for name, (old, new) in pairs.items() if new != old}


@contextmanager
def _bad_requests() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise _refusal(str(error), "invalid_request_error", 400) from None


def _masked(mode: Mode, field: Any, context: Context) -> Any:
    """Mask reasoning or a refusal. Audio and signed thoughts can't be, so are then left out."""
    if isinstance(field, dict | list):
        inner = (
            [v for k, v in field.items() if k not in _OPAQUE] if isinstance(field, dict) else field
        )
        return field if all(_masked(mode, each, context) == each for each in inner) else None
    return masked(mode, field, context) if isinstance(field, str) else field


def _put_arguments(pieces: list[Any], calls: ToolCalls) -> None:
    """Give each call's first piece all its arguments. Where that is not sure, deliver nothing."""
    listed = [call.function for piece in pieces for call in piece.tool_calls or ()]
    callees = list(filter(None, [*listed, *(getattr(p, "function_call", None) for p in pieces)]))
    firsts = [callee for callee in callees if callee.name]
    if [callee.name for callee in firsts] != [call["name"] for call in calls]:
        raise _refusal("a tool call needs an edit that cannot be made")
    for callee in callees:
        callee.arguments = ""
    for callee, call in zip(firsts, calls, strict=True):
        callee.arguments = call["arguments"]
