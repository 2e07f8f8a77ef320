"""Anthropic's Messages API: `blocks` has the whole answer, and `events` the streamed one."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, TypedDict

import msgspec

from stipule.enforcement.inputs import system_prompt, words_in
from stipule.enforcement.loop import Feedback
from stipule.protocols import (
    Assembly,
    Delivery,
    Json,
    Protocol,
    Turn,
    member,
    named_event,
    with_options,
)
from stipule.protocols.messages import blocks, events

_MESSAGES = msgspec.Meta(min_length=1, description="a list of one or more messages")
_OWN_BLOCKS = ("tool_use", "server_tool_use", "thinking", "redacted_thinking")


class MessageRequest(msgspec.Struct):
    """What the gateway reads of a request. It passes on every other field."""

    messages: Annotated[list[Any], _MESSAGES]
    model: Any = None
    stream: bool | None = None


class AssistantMessage(TypedDict):
    """The provider's answer, with its checked `content` and a `stipule` report."""

    content: list[Json]
    stipule: Json


class Messages(Protocol):
    """`POST /v1/messages`."""

    path, request, response = "messages", MessageRequest, AssistantMessage
    key_headers = ("x-api-key",)

    def system_prompt(self, body: Mapping[str, Any]) -> str:
        told = words_in(body.get("system")), system_prompt(body.get("messages"))
        return "\n\n".join(filter(None, told))

    def wants_json(self, body: Json) -> bool:
        return bool(member(body, "output_config", "format") or body.get("output_format"))

    def turns(self, answer: Json) -> list[Turn]:
        return [blocks.read_message(answer)]

    def logged_turns(self, body: Mapping[str, Any]) -> list[Turn]:
        if body.get("type") == "message" and body.get("role") == "assistant":
            return [blocks.read_message(body)]
        listed = body.get("messages")
        said = (
            [m for m in listed if member(m, "role") == "assistant"]
            if isinstance(listed, list)
            else []
        )
        parts = (p for m in said if isinstance(m.get("content"), list) for p in m["content"])
        is_ours = any(member(part, "type") in _OWN_BLOCKS for part in parts)
        return list(map(blocks.read_message, said)) if is_ours and not body.get("choices") else []

    def retries(self, body: Json, feedback: Feedback) -> list[Json]:
        plain = body | {"messages": [*body["messages"], *feedback.messages()]}
        if member(start := body["messages"][-1], "role") == "assistant":
            # The answer must go on from the client's own start of it, this time too.
            plain["messages"] = [*body["messages"][:-1], *feedback.messages(), start]
        return with_options(plain, feedback, "max_tokens")

    def deliver(self, answer: Json, turns: Sequence[Delivery]) -> Json:
        return blocks.rewritten(turns[0])

    def assembly(self, body: Json, allowed: Collection[str] = ()) -> Assembly:
        return events.Events(body, allowed)

    def error(self, kind: str, message: str, details: Mapping[str, Any]) -> Json:
        return {"type": "error", "error": {"type": kind, "message": message, **details}}

    def error_event(self, error: Json) -> bytes:
        # A relayed stream may have stopped in the middle of an event.
        return b"\n\n" + named_event("error", error)


MESSAGES = Messages()
