"""A provider's JSON goes in and neutral turns come out; checked turns go back the same way.

Each wire format is one `Protocol`, which the gateway, the audit and the adapters share.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from stipule.enforcement.loop import Feedback
from stipule.runtime.context import ToolCalls
from stipule.runtime.errors import InputError

Json = dict[str, Any]


class UnreadableReplyError(InputError):
    """A provider answered in a shape that can't be checked. The message never quotes it."""


class Turn(NamedTuple):
    """One reply as it came. `text` is None if it has only tool calls or a refusal."""

    text: str | None
    finish_reason: str | None = None
    index: Any = 0
    fields: Json | None = None
    tool_calls: ToolCalls = ()


class Delivery(NamedTuple):
    """A turn on its way to the client, with the `text` that passed and the gates' `report`."""

    turn: Turn
    text: str | None
    report: Json


class Assembly(ABC):
    """A streamed answer so far. `sent` counts the characters of each turn that were released."""

    def __init__(self) -> None:
        self.sent: dict[int, int] = {}

    @abstractmethod
    def take(self, event: Json) -> list[tuple[int, str]]:
        """Add an event, and give each new piece of text with its turn's index."""

    @abstractmethod
    def release(self, index: int, text: str) -> bytes:
        """Write the events that show a client some text before its turn has ended."""

    @abstractmethod
    def whole(self, closed: bool) -> Json | None:
        """Give the answer, or None if it stopped short. `closed` says that `last_event` came."""


class Protocol(ABC):
    """One wire format. `path` follows the provider's base URL."""

    path: str
    last_event: str
    request: type[msgspec.Struct]
    response: type

    @abstractmethod
    def turns(self, answer: Json) -> list[Turn]:
        """Read every turn of an answer that is to be relayed, or refuse it."""

    @abstractmethod
    def logged_turns(self, body: Mapping[str, Any]) -> list[Turn]:
        """Read the model's turns in a logged answer or conversation, if it is of this format."""

    @abstractmethod
    def retries(self, body: Json, feedback: Feedback) -> list[Json]:
        """Write the request that asks again, and then any to try if the provider refuses it."""

    @abstractmethod
    def deliver(self, answer: Json, turns: Sequence[Delivery], allowed: Collection[str]) -> Json:
        """Write an answer again, with no unchecked text except in the `allowed` fields."""

    @abstractmethod
    def assembly(self) -> Assembly:
        """Begin to read a stream."""

    @abstractmethod
    def events(self, answer: Json, body: Json, sent: Mapping[int, int]) -> bytes:
        """Write what is left of an answer as a stream, for the request `body`."""

    @abstractmethod
    def error(self, kind: str, message: str, details: Mapping[str, Any]) -> Json:
        """Write a failure as this format's clients read it."""

    @abstractmethod
    def error_event(self, error: Json) -> bytes:
        """End a stream with a failure."""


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
