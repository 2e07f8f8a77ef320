"""Anthropic's Messages API: `blocks` has the whole answer, and `events` the streamed one."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

import msgspec

from stipule.enforcement.loop import Feedback
from stipule.protocols import Delivery, Json, Protocol, Turn, listed, member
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
    assembly = events.Events
    system_fields = ("system",)
    token_limits = ("max_tokens",)
    key_headers = ("x-api-key",)

    def wants_json(self, body: Json) -> bool:
        return bool(member(body, "output_config", "format") or body.get("output_format"))

    def turns(self, answer: Json) -> list[Turn]:
        return [blocks.read_message(answer)]

    def logged_turns(self, body: Mapping[str, Any]) -> list[Turn]:
        if body.get("type") == "message" and body.get("role") == "assistant":
            return [blocks.read_message(body)]
        said = [m for m in listed(body.get("messages")) if member(m, "role") == "assistant"]
        parts = (part for message in said for part in listed(message.get("content")))
        is_ours = any(member(part, "type") in _OWN_BLOCKS for part in parts)
        return list(map(blocks.read_message, said)) if is_ours and not body.get("choices") else []

    def with_feedback(self, body: Json, feedback: Feedback) -> Json:
        *earlier, last = body["messages"]
        if member(last, "role") == "assistant":
            # The answer must go on from the client's own start of it, this time too.
            return body | {"messages": [*earlier, *feedback.messages(), last]}
        return body | {"messages": [*earlier, last, *feedback.messages()]}

    def deliver(self, answer: Json, turns: Sequence[Delivery]) -> Json:
        return blocks.rewritten(turns[0])

    def error(self, kind: str, message: str, details: Mapping[str, Any]) -> Json:
        return {"type": "error", "error": {"type": kind, "message": message, **details}}


MESSAGES = Messages()
