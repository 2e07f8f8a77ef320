"""OpenAI's Responses API: `items` has the whole answer, and `events` the streamed one."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import msgspec

from stipule.enforcement.inputs import Input
from stipule.enforcement.loop import Feedback
from stipule.protocols import Delivery, Json, Protocol, Turn, listed, member
from stipule.protocols.responses import events, items
from stipule.runtime.errors import InputError

# What an answer repeats of its request, and a re-prompt changes.
_REPEATED = ("instructions", "max_output_tokens", "temperature")
_UNCHECKABLE = {
    "background": "its reply would be fetched later, unchecked; leave it out",
    "conversation": "the provider would keep refused replies in it; use `previous_response_id`",
}


class ResponseRequest(msgspec.Struct):
    """What the gateway reads of a request. It passes on every other field."""

    input: str | list[Any] | None = None
    instructions: str | None = None
    previous_response_id: str | None = None
    model: Any = None
    stream: bool | None = None


class ModelResponse(TypedDict):
    """The provider's answer, with its checked `output` and a `stipule` report."""

    output: list[Json]
    stipule: Json


class Responses(Protocol):
    """`POST /v1/responses`."""

    path, request, response = "responses", ResponseRequest, ModelResponse
    assembly = events.Events
    conversation, system_fields = "input", ("instructions",)
    token_limits = ("max_output_tokens",)

    def with_input(self, body: Json, checked: Input) -> Json:
        given, variables = body.get("input"), member(body, "prompt", "variables")
        if given:
            mend = checked.mended if isinstance(given, list) else checked.content
            body = body | {"input": mend(given)}
        if isinstance(variables, dict):
            mended = {name: checked.content(value, 1) for name, value in variables.items()}
            body = body | {"prompt": body["prompt"] | {"variables": mended}}
        return body

    def recalled_ids(self, body: Json) -> list[str]:
        for name, why in _UNCHECKABLE.items():
            if body.get(name):
                raise InputError(f"`{name}` is not relayed: {why}")
        named = (member(item, "id") for item in listed(body.get("input")))
        return [
            name for name in (body.get("previous_response_id"), *named) if isinstance(name, str)
        ]

    def wants_json(self, body: Json) -> bool:
        return member(body, "text", "format", "type") in ("json_object", "json_schema")

    def turns(self, answer: Json) -> list[Turn]:
        return [items.read_response(answer)]

    def logged_turns(self, body: Mapping[str, Any]) -> list[Turn]:
        has_items = any(member(item, "type") for item in listed(body.get("output")))
        return [items.read_response(body)] if has_items or body.get("object") == "response" else []

    def with_feedback(self, body: Json, feedback: Feedback) -> Json:
        given = body.get("input") or []
        if body.get("store") is False:
            earlier = given if isinstance(given, list) else [{"role": "user", "content": given}]
            return body | {"input": [*earlier, *feedback.messages()]}
        # A stored response carries its input into later turns, but not its instructions.
        told = filter(None, (body.get("instructions"), feedback.prompt))
        return body | {"instructions": "\n\n".join(told)}

    def deliver(self, answer: Json, turns: Sequence[Delivery]) -> Json:
        # It is the last answer, so that its id leads to the reply that passed.
        last = items.rewritten(turns[0])
        return last | {name: answer.get(name) for name in _REPEATED if name in last}

    def failure_in(self, document: Json) -> object:
        in_event = document if document.get("type") == "error" else None
        return document.get("error") or member(document, "response", "error") or in_event

    def error_event(self, error: Json) -> bytes:
        # The format has these at the top, and OpenAI's client raises on `error`.
        flat = {name: error["error"].get(name) for name in ("code", "message", "param")}
        return super().error_event(flat | error)


RESPONSES = Responses()
