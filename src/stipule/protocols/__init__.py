"""A provider's JSON goes in and neutral turns come out; checked turns go back the same way.

Each wire format is one `Protocol`, which the gateway, the audit and the adapters share.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from stipule.enforcement.inputs import Input, system_prompt, words_in
from stipule.enforcement.loop import Feedback
from stipule.io.json import parse_json, to_json
from stipule.runtime.context import ToolCalls
from stipule.runtime.errors import InputError

Json = dict[str, Any]


class UnreadableReplyError(InputError):
    """A provider answered in a shape that can't be checked. The message never quotes it."""


class Turn(NamedTuple):
    """One reply as it came. `text` is None if it has only tool calls or a refusal.

    One that `was_released` has had some of its text streamed, as a single part.
    """

    text: str | None
    finish_reason: str | None = None
    index: Any = 0
    fields: Json | None = None
    tool_calls: ToolCalls = ()
    was_released: bool = False

    @property
    def is_refusal(self) -> bool:
        """Whether the model declined, so that there is nothing to judge."""
        return self.text is None and not self.tool_calls


class Delivery(NamedTuple):
    """A turn on its way to the client, with the `text` and `tool_calls` that passed.

    Of the model's other words, the `allowed` fields pass as they are. A refusal, and reasoning
    beside a call, pass through `mask`. `report` is told which such parts there were.
    """

    turn: Turn
    text: str | None
    tool_calls: ToolCalls
    allowed: Collection[str]
    mask: Callable[[str], str]
    report: Callable[[list[str]], Json]


class Assembly(ABC):
    """A streamed answer to the request `body`, so far.

    `sent` counts the characters of each turn that were released. `ended` says that the stream's
    last event has come.
    """

    def __init__(self, body: Json, allowed: Collection[str]) -> None:
        self.body, self.allowed = body, allowed
        self.sent: dict[int, int] = {}
        self.ended = False

    @abstractmethod
    def take(self, event: Json) -> list[tuple[int, str]]:
        """Add an event, and give each new piece of text that may go early, by its turn's index."""

    @abstractmethod
    def release(self, index: int, text: str) -> bytes:
        """Write the events that show a client some text before its turn has ended."""

    @abstractmethod
    def whole(self) -> Json | None:
        """Give the answer, or None if it stopped short."""

    @abstractmethod
    def rest(self, answer: Json) -> bytes:
        """Write what is left of a delivered answer as events."""

    def stored_ids(self) -> list[str]:
        """List the names under which the provider keeps what has come so far."""
        return []


class Protocol(ABC):
    """One wire format. `path` follows the provider's base URL."""

    path: str
    request: type[msgspec.Struct]
    response: type
    assembly: type[Assembly]
    #: The field that holds a request's conversation, and any that holds a system prompt apart.
    conversation = "messages"
    system_fields: tuple[str, ...] = ()
    #: The fields in which a request may limit the length of its reply.
    token_limits: tuple[str, ...]
    #: The headers in which the provider takes its key, beside `Authorization`.
    key_headers: tuple[str, ...] = ()

    def system_prompt(self, body: Mapping[str, Any]) -> str:
        """Give the words that a request's author has for the model."""
        apart = [words_in(body.get(name)) for name in self.system_fields]
        return "\n\n".join(filter(None, [*apart, system_prompt(body.get(self.conversation))]))

    def with_input(self, body: Json, checked: Input) -> Json:
        """Copy a request with its input mended."""
        return body | {"messages": checked.mended(body["messages"])}

    def recalled_ids(self, body: Json) -> list[str]:
        """List the stored replies that a request builds on, or refuse its kind of state."""
        return []

    @abstractmethod
    def wants_json(self, body: Json) -> bool:
        """Tell whether a request asks for a reply in JSON."""

    @abstractmethod
    def turns(self, answer: Json) -> list[Turn]:
        """Read every turn of an answer that is to be relayed, or refuse it."""

    @abstractmethod
    def logged_turns(self, body: Mapping[str, Any]) -> list[Turn]:
        """Read the model's turns in a logged answer or conversation, if it is of this format."""

    @abstractmethod
    def with_feedback(self, body: Json, feedback: Feedback) -> Json:
        """Write the request that asks again."""

    def retries(self, body: Json, feedback: Feedback) -> list[Json]:
        """List that request with the broken rules' options, then without, in case they are refused.

        A rule can raise a token limit that the client has set. It never sets one, or lowers it.
        """
        plain, options = self.with_feedback(body, feedback), dict(feedback.options)
        wanted = options.pop("max_tokens", 0)
        limits = (name for name in self.token_limits if type(plain.get(name)) is int)
        options |= {name: wanted for name in limits if 0 < plain[name] < wanted}
        return [plain | options, plain] if options else [plain]

    @abstractmethod
    def deliver(self, answer: Json, turns: Sequence[Delivery]) -> Json:
        """Write the first answer again, with the turns that passed and no other words."""

    def failure_in(self, document: Json) -> object:
        """Give the error that an answer or an event stands for, if any."""
        return document.get("error")

    def error(self, kind: str, message: str, details: Mapping[str, Any]) -> Json:
        """Write a failure as this format's clients read it."""
        return {"error": {"message": message, "type": kind, "param": None, "code": kind, **details}}

    def error_event(self, error: Json) -> bytes:
        """End a stream with a failure."""
        return named_event("error", error)


def named_event(kind: str, fields: Json) -> bytes:
    """Frame one event, with its type in both places."""
    return f"event: {kind}\n".encode() + b"data: " + to_json({"type": kind, **fields}) + b"\n\n"


def json_in(data: bytes | str) -> Any:
    """Parse JSON, or give None for what is not."""
    try:
        return parse_json(data)
    except InputError:
        return None


def objects(value: object, name: str) -> list[Json]:
    """Refuse anything but a list of objects."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise UnreadableReplyError(f"`{name}` is not a list of objects")
    return value


def object_at(fields: Mapping[str, Any], name: str) -> Json:
    """Refuse a field that is not an object."""
    return objects([fields.get(name)], name)[0]


def text_at(fields: Mapping[str, Any], name: str) -> str:
    """Refuse a field that is not text."""
    if not isinstance(text := fields.get(name), str):
        raise UnreadableReplyError(f"a `{name}` is not text")
    return text


def member(value: object, *path: str) -> Any:
    """Follow some keys, or give None where there is no object."""
    for name in path:
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


def listed(value: object) -> list[Any]:
    """Give a list as it is, and an empty one for anything else."""
    return value if isinstance(value, list) else []


def summed_usage(total: Any, more: Any) -> Any:
    """Add two `usage` objects, number by number, at any depth."""
    if isinstance(total, dict) and isinstance(more, dict):
        return {name: summed_usage(total.get(name), more.get(name)) for name in total | more}
    if type(total) in (int, float) and type(more) in (int, float):
        return total + more
    return total if more is None else more


def whole_characters(text: str) -> str:
    """Join the UTF-16 halves of each character, which a stream may have sent apart."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
