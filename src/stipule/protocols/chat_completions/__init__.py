"""OpenAI's Chat Completions: `choices` has the whole answer, and `chunks` the streamed one."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

import msgspec

from stipule.enforcement.inputs import Input
from stipule.enforcement.loop import Feedback
from stipule.protocols import Delivery, Json, Protocol, Turn, UnreadableReplyError, listed, member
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
    assembly = chunks.Chunks
    token_limits = ("max_tokens", "max_completion_tokens")

    def with_input(self, body: Json, checked: Input) -> Json:
        mended, expected = super().with_input(body, checked), body.get("prediction")
        return mended | {"prediction": checked.content(expected)} if expected else mended

    def wants_json(self, body: Json) -> bool:
        return member(body, "response_format", "type") in ("json_object", "json_schema")

    def turns(self, answer: Json) -> list[Turn]:
        if not (given := listed(answer.get("choices"))):
            raise UnreadableReplyError("it has no `choices`")
        return [choices.relayed_turn(choice, at) for at, choice in enumerate(given)]

    def logged_turns(self, body: Mapping[str, Any]) -> list[Turn]:
        read = choices.logged_text
        if given := listed(body.get("choices")):
            return [choices.read_choice(choice, at, read) for at, choice in enumerate(given)]
        messages = listed(body.get("messages"))
        said = (each for each in messages if member(each, "role") in ("assistant", "model"))
        return [Turn(read(message), tool_calls=choices.calls_of(message)) for message in said]

    def with_feedback(self, body: Json, feedback: Feedback) -> Json:
        for_one = {name: value for name, value in body.items() if name != "n"}
        return for_one | {"messages": [*body["messages"], *feedback.messages()]}

    def deliver(self, answer: Json, turns: Sequence[Delivery]) -> Json:
        rewritten = list(map(choices.rewritten, turns))
        return choices.without_echoes(answer, turns[0].allowed) | {"choices": rewritten}

    def error_event(self, error: Json) -> bytes:
        return chunks.event(error)


CHAT_COMPLETIONS = ChatCompletions()
