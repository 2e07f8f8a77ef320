"""Enforce a contract on a LangChain chat model."""

from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.runnables.config import merge_configs

from stipule.enforcement.outcome import Enforced, Generation
from stipule.enforcement.rules import Rules
from stipule.integrations.contract import rules_with
from stipule.io.files import StrPath
from stipule.protocols.chat_completions.choices import text_of
from stipule.runtime.errors import wrong_type

__all__ = ["with_contract"]

# LangGraph streams a model's tokens to the user unless its run has this tag.
_UNCHECKED = {"tags": ["nostream"]}


class _OnlyToolCalls(Exception):
    """Ends the loop on an answer that has no text to check."""


class _Call:
    """One invocation: the model's answers, and the message that comes of them."""

    def __init__(self) -> None:
        self.answers: list[Any] = []

    def take(self, answer: Any) -> Generation:
        if not isinstance(answer, AIMessage):
            raise wrong_type("the model's answer", "an AIMessage", answer)
        self.answers.append(answer)
        if (
            text := text_of({"content": str(answer.text), "tool_calls": answer.tool_calls})
        ) is None:
            raise _OnlyToolCalls
        said = answer.response_metadata
        reason = said.get("finish_reason") or said.get("stop_reason") or said.get("done_reason")
        cut_off = str(reason).lower() == "max_tokens"
        return Generation(text, "length" if cut_off else reason)

    def message(self, outcome: Enforced) -> Any:
        last = self.answers[-1]
        report = {
            "result": outcome.result.to_dict(),
            "blocks": outcome.blocks,
            "attempts": len(outcome.attempts),
            "fell_back": outcome.fell_back,
        }
        if outcome.fell_back:
            return AIMessage(outcome.text, response_metadata={"stipule": report})
        metadata = last.response_metadata | {"stipule": report}
        return last.model_copy(update={"content": outcome.text, "response_metadata": metadata})


def _messages(given: Any) -> list[Any]:
    if isinstance(given, str):
        return [HumanMessage(given)]
    return list(
        given.to_messages() if isinstance(given, PromptValue) else convert_to_messages(given)
    )


def with_contract(
    model: "Runnable[Any, Any]", mode: str, *, rules: Rules | StrPath | None = None, **options: Any
) -> "Runnable[Any, AIMessage]":
    """Wrap a chat model so that its replies keep a contract. The options are those of `enforce`."""
    loaded = rules_with(mode, rules)

    def run(given: Any, config: RunnableConfig) -> Any:
        call, inner = _Call(), merge_configs(config, _UNCHECKED)

        def generate(messages: list[Any], **settings: Any) -> Generation:
            return call.take(model.invoke(messages, inner, **settings))

        try:
            return call.message(loaded.enforce(generate, _messages(given), mode, **options))
        except _OnlyToolCalls:
            return call.answers[-1]

    async def arun(given: Any, config: RunnableConfig) -> Any:
        call, inner = _Call(), merge_configs(config, _UNCHECKED)

        async def generate(messages: list[Any], **settings: Any) -> Generation:
            return call.take(await model.ainvoke(messages, inner, **settings))

        try:
            return call.message(await loaded.aenforce(generate, _messages(given), mode, **options))
        except _OnlyToolCalls:
            return call.answers[-1]

    return RunnableLambda(run, arun, name="stipule")
