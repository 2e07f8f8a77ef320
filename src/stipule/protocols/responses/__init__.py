"""OpenAI's Responses API: `items` has the whole answer, and `events` the streamed one."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypedDict

import msgspec

from stipule.enforcement.inputs import Input, system_prompt, words_in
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

    def system_prompt(self, body: Mapping[str, Any]) -> str:
        told = words_in(body.get("instructions")), system_prompt(body.get("input"))
        return "\n\n".join(filter(None, told))

    def with_input(self, body: Json, checked: Input) -> Json:
        given, variables = body.get("input"), member(body, "prompt", "variables")
        if given:
            body = body | {
                "input": checked.mended(given)
                if isinstance(given, list)
                else checked.content(given)
            }
        if isinstance(variables, dict):
            mended = {name: checked.content(value, 1) for name, value in variables.items()}
            body = body | {"prompt": body["prompt"] | {"variables": mended}}
        return body

    def recalled_ids(self, body: Json) -> list[str]:
        for name, why in _UNCHECKABLE.items():
            if body.get(name):
                raise InputError(f"`{name}` is not relayed: {why}")
        listed = body["input"] if isinstance(body.get("input"), list) else ()
        named = [body.get("previous_response_id"), *(member(item, "id") for item in listed)]
        return [name for name in named if isinstance(name, str)]

    def wants_json(self, body: Json) -> bool:
        return member(body, "text", "format", "type") in ("json_object", "json_schema")

    def turns(self, answer: Json) -> list[Turn]:
        return [items.read_response(answer)]

    def logged_turns(self, body: Mapping[str, Any]) -> list[Turn]:
        output = body.get("output")
        has_items = isinstance(output, list) and any(member(item, "type") for item in output)
        return [items.read_response(body)] if has_items or body.get("object") == "response" else []

    def retries(self, body: Json, feedback: Feedback) -> list[Json]:
        given = body.get("input") or []
        if body.get("store") is False:
            listed = given if isinstance(given, list) else [{"role": "user", "content": given}]
            plain = body | {"input": [*listed, *feedback.messages()]}
        else:
            # A stored response carries its input into later turns, but not its instructions.
            told = filter(None, (body.get("instructions"), feedback.prompt))
            plain = body | {"instructions": "\n\n".join(told)}
        return with_options(plain, feedback, "max_output_tokens")

    def deliver(self, answer: Json, turns: Sequence[Delivery]) -> Json:
        # It is the last answer, so that its id leads to the reply that passed.
        last = items.rewritten(turns[0])
        return last | {name: answer.get(name) for name in _REPEATED if name in last}

    def assembly(self, body: Json, allowed: Collection[str] = ()) -> Assembly:
        return events.Events(body, allowed)

    def failure_in(self, document: Json) -> object:
        in_event = document if document.get("type") == "error" else None
        return document.get("error") or member(document, "response", "error") or in_event

    def error_event(self, error: Json) -> bytes:
        # The format has these at the top, and OpenAI's client raises on `error`.
        flat = {name: error["error"].get(name) for name in ("code", "message", "param")}
        return b"\n\n" + named_event("error", flat | error)


RESPONSES = Responses()
