"""Enforce a contract on a LangChain chat model."""

from collections.abc import Mapping
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableBinding, RunnableConfig, RunnableLambda
from langchain_core.runnables.config import merge_configs

from stipule.enforcement.loading import load
from stipule.enforcement.outcome import Enforced, Generation
from stipule.enforcement.rules import Rules, engine_of
from stipule.io.files import StrPath
from stipule.runtime.errors import wrong_type

__all__ = ["with_contract"]

# LangGraph streams a model's tokens to the user unless its run has this tag.
_UNCHECKED = {"tags": ["nostream"]}
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")
_RAW_CALLS = ("tool_calls", "function_call")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")


class _Call:
    """One invocation: the model's last answer, and the message that comes of it."""

    def take(self, answer: Any) -> Generation:
        if not isinstance(answer, AIMessage):
            raise wrong_type("the model's answer", "an AIMessage", answer)
        self._last = answer
        said = answer.response_metadata
        reason = said.get("finish_reason") or said.get("stop_reason") or said.get("done_reason")
        cut_off = str(reason).lower() == "max_tokens"
        calls = [
            {"name": call["name"] or "?", "arguments": call["args"]}
            for call in (*answer.tool_calls, *answer.invalid_tool_calls)
        ]
        return Generation(str(answer.text), "length" if cut_off else reason, calls)

    def message(self, outcome: Enforced) -> Any:
        report = {
            "result": outcome.result.to_dict(),
            "blocks": outcome.blocks,
            "attempts": len(outcome.attempts),
            "fell_back": outcome.fell_back,
        }
        if outcome.fell_back:
            return AIMessage(outcome.text, response_metadata={"stipule": report})
        metadata = self._last.response_metadata | {"stipule": report}
        update = {"content": outcome.text, "response_metadata": metadata}
        return self._last.model_copy(update=update | _with_calls(self._last, outcome))


def _with_calls(answer: Any, outcome: Enforced) -> dict[str, Any]:
    """Give the fields that hold an answer's tool calls, with the mended arguments."""
    before, good = [*answer.tool_calls, *answer.invalid_tool_calls], len(answer.tool_calls)
    calls = [
        old | {"args": new["arguments"]}
        for old, new in zip(before, outcome.tool_calls, strict=True)
    ]
    fields: dict[str, Any] = {"tool_calls": calls[:good], "invalid_tool_calls": calls[good:]}
    if calls != before:
        fields["additional_kwargs"] = {
            k: v for k, v in answer.additional_kwargs.items() if k not in _RAW_CALLS
        }
    if calls and isinstance(answer.content, list):
        # Providers want their reasoning back beside a call, and write the calls from `tool_calls`.
        thoughts = [p for p in answer.content if isinstance(p, dict) and p.get("type") in _THOUGHTS]
        text = [{"type": "text", "text": outcome.text}] if outcome.text else []
        fields["content"] = thoughts + text
    return fields


def _tuned(model: Any, max_tokens: int = 0, temperature: float | None = None) -> Any:
    """Copy a model with a re-prompt's options, in its own settings, since each names them its way.

    A limit is only ever raised, and a temperature is changed only where the caller has set one.
    """

    def changes(settings: Mapping[str, Any]) -> dict[str, Any]:
        limits = (name for name in _LIMITS if type(settings.get(name)) is int)
        changed: dict[str, Any] = {
            name: max_tokens for name in limits if 0 < settings[name] < max_tokens
        }
        is_set = temperature is not None and settings.get("temperature") is not None
        return changed | {"temperature": temperature} if is_set else changed

    if isinstance(model, RunnableBinding):
        bound = _tuned(model.bound, max_tokens, temperature)
        update = {"bound": bound, "kwargs": {**model.kwargs, **changes(model.kwargs)}}
    else:
        update = changes(vars(model)) if isinstance(model, BaseChatModel) else {}
    return model.model_copy(update=update) if update else model


def with_contract(
    model: "Runnable[Any, Any]", mode: str, *, rules: Rules | StrPath | None = None, **options: Any
) -> "Runnable[Any, AIMessage]":
    """Wrap a chat model so that its replies keep a contract. The options are those of `enforce`.

    A call's own given values go in its config: `{"configurable": {"given": {…}}}`.
    """
    loaded = rules if isinstance(rules, Rules) else load(rules)
    engine_of(loaded).mode(mode)  # fail at set-up, not on the first reply

    def arguments(prompt: Any, config: RunnableConfig) -> dict[str, Any]:
        messages = convert_to_messages([prompt] if isinstance(prompt, str) else prompt)
        own = config.get("configurable", {}).get("given")
        given = {} if own is None else {"given": {**options.get("given", {}), **own}}
        return options | given | {"messages": list(messages), "mode": mode}

    def run(prompt: Any, config: RunnableConfig) -> Any:
        call, inner = _Call(), merge_configs(config, _UNCHECKED)

        def generate(messages: list[Any], **settings: Any) -> Generation:
            return call.take(_tuned(model, **settings).invoke(messages, inner))

        return call.message(loaded.enforce(generate, **arguments(prompt, config)))

    async def arun(prompt: Any, config: RunnableConfig) -> Any:
        call, inner = _Call(), merge_configs(config, _UNCHECKED)

        async def generate(messages: list[Any], **settings: Any) -> Generation:
            return call.take(await _tuned(model, **settings).ainvoke(messages, inner))

        return call.message(await loaded.aenforce(generate, **arguments(prompt, config)))

    return RunnableLambda(run, arun, name="stipule")
