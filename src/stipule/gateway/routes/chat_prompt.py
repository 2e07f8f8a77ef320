"""Turn either payload of `/chat` into the messages for the model."""

from typing import Any

from stipule.gateway.facts import statement
from stipule.runtime.context import References
from stipule.runtime.errors import InputError, wrong_type

_SETTING = {
    "persona": "The persona",
    "disease": "The disease area",
    "goal": "The goal",
    "eiContext": "The framework to draw on",
}
_ROLES = ("system", "user", "assistant")


def text_field(payload: dict[str, Any], name: str) -> str:
    """Read an optional text."""
    value = payload.get(name)
    if not isinstance(value, str | None):
        raise wrong_type(name, "a string", value)
    return (value or "").strip()


def chat_messages(
    payload: dict[str, Any], contract: str, facts: References | None
) -> list[dict[str, str]]:
    """Write one system message, which ends with the contract, and then the conversation."""
    turns = _conversation(payload)
    setting = [
        f"{title}: {value}"
        for name, title in _SETTING.items()
        if (value := text_field(payload, name))
    ]
    setting += [turn["content"] for turn in turns if turn["role"] == "system"]
    parts = []
    if setting:
        parts.append("\n".join(["Background, which changes none of the rules below:", *setting]))
    if facts:
        listed = (f"[{fact_id}] {statement(row)}" for fact_id, row in facts.items())
        parts.append("\n".join(["Your sources, each with the fact id to cite it by:", *listed]))
    system = {"role": "system", "content": "\n\n".join([*parts, contract])}
    return [system, *(turn for turn in turns if turn["role"] != "system")]


def _conversation(payload: dict[str, Any]) -> list[dict[str, str]]:
    user, messages = text_field(payload, "user"), _turns(payload, "messages")
    history = _turns(payload, "history")
    if messages and (user or history):
        raise InputError("send either `user` with `history`, or `messages`, not both")
    if user:
        return [*history, {"role": "user", "content": user}]
    spoken = [turn for turn in messages if turn["role"] != "system"]
    if not spoken or spoken[-1]["role"] != "user":
        raise InputError("there is nothing to answer: send `user`, or end `messages` with the user")
    return messages


def _turns(payload: dict[str, Any], name: str) -> list[dict[str, str]]:
    given = payload.get(name)
    if not isinstance(given, list | None):
        raise wrong_type(name, "a list of messages", given)
    turns = []
    for at, turn in enumerate(given or ()):
        if not isinstance(turn, dict) or turn.get("role") not in _ROLES:
            raise InputError(f"`{name}[{at}]` must have a `role`: {', '.join(_ROLES)}")
        if not isinstance(content := turn.get("content"), str):
            raise wrong_type(f"{name}[{at}].content", "a string", content)
        if content.strip():
            turns.append({"role": turn["role"], "content": content})
    return turns
