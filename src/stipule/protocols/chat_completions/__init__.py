"""OpenAI's Chat Completions: `choices` has the whole answer, and `chunks` the streamed one."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, TypedDict

import msgspec

from stipule.enforcement.inputs import Input
from stipule.enforcement.loop import Feedback
from stipule.protocols import (
    Assembly,
    Delivery,
    Json,
    Protocol,
    Turn,
    UnreadableReplyError,
    member,
    with_options,
)
from stipule.protocols.chat_completions import choices, chunks

_MESSAGES = msgspec.Meta(min_length=1, description="a list of one or more chat messages")


class CompletionRequest(msgspec.Struct):
    """What the gateway reads of a request. It passes on every other field."""

    messages: Annotated[list[Any], _MESSAGES]
    model: Any = None
    stream: bool | None = None


class Completion(TypedDict):
    """The provider's answer. Each choice has its checked `message`, and a `stipule` report."""

    choices: list[Json]


class ChatCompletions(Protocol):
    """`POST /v1/chat/completions`."""

    path, request, response = "chat/completions", CompletionRequest, Completion

    def with_input(self, body: Json, checked: Input) -> Json:
        mended, expected = super().with_input(body, checked), body.get("prediction")
        return mended | {"prediction": checked.content(expected)} if expected else mended

    def wants_json(self, body: Json) -> bool:
        return member(body, "response_format", "type") in ("json_object", "json_schema")

    def turns(self, answer: Json) -> list[Turn]:
        if not isinstance(listed := answer.get("choices"), list) or not listed:
            raise UnreadableReplyError("it has no `choices`")
        return [choices.relayed_turn(choice, at) for at, choice in enumerate(listed)]

    def logged_turns(self, body: Mapping[str, Any]) -> list[Turn]:
        if isinstance(listed := body.get("choices"), list) and listed:
            read = choices.logged_text
            return [choices.read_choice(choice, at, read) for at, choice in enumerate(listed)]
        messages = body.get("messages")
        said = (m for m in messages if isinstance(m, dict)) if isinstance(messages, list) else ()
        return [
            Turn(choices.logged_text(message), tool_calls=choices.calls_of(message))
            for message in said
            if message.get("role") in ("assistant", "model")
        ]

    def retries(self, body: Json, feedback: Feedback) -> list[Json]:
        plain = {name: value for name, value in body.items() if name != "n"}
        plain["messages"] = [*body["messages"], *feedback.messages()]
        return with_options(plain, feedback, "max_tokens", "max_completion_tokens")

    def deliver(self, answer: Json, turns: Sequence[Delivery]) -> Json:
        rewritten = list(map(choices.rewritten, turns))
        return choices.without_echoes(answer, turns[0].allowed) | {"choices": rewritten}

    def assembly(self, body: Json, allowed: Collection[str] = ()) -> Assembly:
        return chunks.Chunks(body, allowed)

    def error_event(self, error: Json) -> bytes:
        # A relayed stream may have stopped in the middle of an event.
        return b"\n\n" + chunks.event(error)


CHAT_COMPLETIONS = ChatCompletions()
