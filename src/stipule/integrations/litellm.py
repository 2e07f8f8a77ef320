"""Check a contract in the LiteLLM proxy."""

from collections.abc import AsyncIterator
from typing import Any

from fastapi import HTTPException
from litellm.integrations.custom_guardrail import CustomGuardrail
from litellm.types.guardrails import GuardrailEventHooks

from stipule.integrations.contract import rules_with, shown
from stipule.io.references import read_references
from stipule.protocols.chat_completions.choices import text_of
from stipule.runtime.errors import InputError

__all__ = ["ContractGuardrail"]


def _refusal(reason: str) -> Exception:
    error: Exception = HTTPException(422, detail={"error": f"contract_violation: {reason}"})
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
        **more: Any,
    ) -> None:
        if contract is None:
            raise InputError("name a mode in the guardrail's `litellm_params`: `contract: NAME`")
        self._mode = contract
        self._rules = rules_with(contract, rules_path).configure(phase=phase)
        self._references = read_references(references_path) if references_path else None
        super().__init__(**more | {"supported_event_hooks": [GuardrailEventHooks.post_call]})

    def _mended(self, text: str, finish_reason: str | None) -> str:
        fixed = self._rules.fix(
            text, self._mode, references=self._references, finish_reason=finish_reason
        )
        if not fixed.result.valid:
            # Codes only: messages quote the reply, which the caller must not see.
            codes = (f.code for f in fixed.result.findings if f.severity == "error")
            raise _refusal(", ".join(dict.fromkeys(codes)))
        return shown(self._rules, self._mode, fixed.text)

    async def async_post_call_success_hook(
        self, data: dict[str, Any], user_api_key_dict: Any, response: Any
    ) -> Any:
        """Mend or refuse a whole answer. Embeddings, images and the like have no reply."""
        is_text = any(hasattr(response, name) for name in ("choices", "output"))
        for choice in _choices(response) if is_text or isinstance(response, dict) else ():
            if (text := text_of(choice.message.model_dump())) is not None:
                choice.message.content = self._mended(text, choice.finish_reason)
                if choice.message.content != text:
                    choice.logprobs = None  # they spell out the text as it was
        return response

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: Any, request_data: dict[str, Any]
    ) -> AsyncIterator[Any]:
        """Hold a stream to its end, and then send it with the mended text."""
        chunks = [chunk async for chunk in response]
        by_index: dict[int, list[Any]] = {}
        for choice in (choice for chunk in chunks for choice in _choices(chunk)):
            by_index.setdefault(choice.index, []).append(choice)
        for choices in by_index.values():
            text = "".join(choice.delta.content or "" for choice in choices)
            reason = next((c.finish_reason for c in choices if c.finish_reason), None)
            if not text.strip() and any(text_of(c.delta.model_dump()) is None for c in choices):
                continue
            if (mended := self._mended(text, reason)) != text:
                for choice in choices:
                    choice.delta.content, choice.logprobs = None, None
                choices[0].delta.content = mended
        for chunk in chunks:
            yield chunk
