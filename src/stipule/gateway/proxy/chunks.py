"""Put a streamed completion together from its chunks, and cut one into chunks again."""

from collections.abc import Iterator, KeysView
from typing import Any

from stipule.gateway.errors import UnreadableReplyError
from stipule.gateway.proxy.choices import Json, content_text
from stipule.gateway.proxy.upstream import Reply, dropped
from stipule.gateway.wire import DONE, EventReader, event, to_json

# Some servers send these again in every chunk.
_NAMES = frozenset(("role", "id", "type", "name", "format"))
_PER_CHUNK = ("choices", "object", "obfuscation")
_DEEPEST = 32


class _Pieces(list[str]):
    """A text that is still arriving."""


class _Items(dict[int, Json]):
    """Tool calls that are still arriving, by index."""


def _merge(whole: Json, delta: Json, depth: int = 0) -> None:
    if depth > _DEEPEST:
        raise UnreadableReplyError("a chunk is nested too deeply")
    for name, value in delta.items():
        old = whole.get(name)
        if value is None or (name in _NAMES and value in ("", old)):
            whole.setdefault(name, None)
        elif name == "tool_calls":
            _merge_calls(_slot(whole, name, _Items), value, depth)
        elif isinstance(value, str) and name not in _NAMES:
            _slot(whole, name, _Pieces).append(value)
        elif isinstance(value, dict):
            _merge(_slot(whole, name, dict), value, depth + 1)
        elif isinstance(value, list):
            _slot(whole, name, list).extend(value)
        elif name == "name" and isinstance(old, str) and isinstance(value, str):
            whole[name] = old + value
        else:
            whole[name] = value


def _slot(whole: Json, name: str, kind: type) -> Any:
    if whole.get(name) is None:
        whole[name] = kind()
    if type(whole[name]) is not kind:
        raise UnreadableReplyError("a field changes its type from one chunk to the next")
    return whole[name]


def _merge_calls(calls: _Items, deltas: object, depth: int) -> None:
    if not isinstance(deltas, list) or not all(isinstance(delta, dict) for delta in deltas):
        raise UnreadableReplyError("`tool_calls` is not a list of objects")
    for delta in deltas:
        index = delta.pop("index", None)
        if type(index) is not int:
            index = len(calls) if delta.get("id") or not calls else len(calls) - 1
        _merge(calls.setdefault(index, {}), delta, depth + 1)


def _joined(value: Any) -> Any:
    if isinstance(value, _Pieces):
        # A character's two UTF-16 halves may have come in different chunks.
        return "".join(value).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    if isinstance(value, _Items):
        return [_joined(value[index]) for index in sorted(value)]
    if isinstance(value, dict):
        return {name: _joined(member) for name, member in value.items()}
    return value


class Assembly:
    """A streamed completion so far. `done` says that its closing event has come."""

    def __init__(self, reply: Reply) -> None:
        self._reply, self._events = reply, EventReader()
        self._choices: dict[int, Json] = {}
        self.envelope: Json = {}
        self.done = False

    @property
    def indexes(self) -> KeysView[int]:
        """The choices that have begun."""
        return self._choices.keys()

    def feed(self, piece: bytes) -> list[tuple[int, str]]:
        """Take more bytes, and give each new piece of content with its choice's index."""
        texts = []
        for data in self._events.feed(piece):
            self.done = self.done or data == DONE
            if not self.done:
                texts += self._take(self._reply.parse(data))
        return texts

    def _take(self, chunk: Json) -> list[tuple[int, str]]:
        choices = chunk.get("choices")
        if not isinstance(choices, list) and not (choices is None and "usage" in chunk):
            raise UnreadableReplyError("a chunk has no `choices`")
        for name, value in chunk.items():
            if name not in _PER_CHUNK and (value or name not in self.envelope):
                self.envelope[name] = value
        return [taken for choice in choices or () if (taken := self._take_choice(choice))[1]]

    def _take_choice(self, part: object) -> tuple[int, str]:
        if not isinstance(part, dict) or type(index := part.get("index", 0)) is not int:
            raise UnreadableReplyError("a chunk's choice has no `index`")
        delta = part.pop("delta", None)
        if not isinstance(delta, dict | None) or (
            delta is None and (part.get("message") or part.get("text"))
        ):
            raise UnreadableReplyError("a chunk's choice has no `delta`")
        delta = delta or {}
        choice = self._choices.setdefault(
            index, {"index": index, "message": {"role": "assistant", "content": None}}
        )
        if text := content_text(delta.pop("content", None)):
            delta["content"] = text
        _merge(choice, {"message": delta, "logprobs": part.pop("logprobs", None)})
        part.pop("message", None)
        choice.update({name: v for name, v in part.items() if v or name not in choice})
        return index, text

    def completion(self) -> Json:
        """Give the whole, once the stream has ended."""
        self.feed(b"\n\n" if self._events.ends_with(DONE) else b"")
        finished = self._choices and all(c.get("finish_reason") for c in self._choices.values())
        if not self.done and not finished:
            raise dropped()
        choices = [_joined(self._choices[index]) for index in sorted(self._choices)]
        return self.envelope | {"object": "chat.completion", "choices": choices}


def chunk(envelope: Json, choices: list[Json], **more: Any) -> bytes:
    """Write one event of a streamed completion."""
    shared = {name: value for name, value in envelope.items() if name != "usage"}
    return event(to_json(shared | {"object": "chat.completion.chunk", "choices": choices, **more}))


def chunks_of(completion: Json, usage_apart: bool) -> Iterator[bytes]:
    """Stream a finished completion. Only a client that asked expects a chunk with no choice."""
    usage = {"usage": completion["usage"]} if completion.get("usage") else {}
    for choice in completion["choices"]:
        closing = dict(choice)
        delta, logprobs = closing.pop("message"), closing.pop("logprobs", None)
        if calls := delta.get("tool_calls"):
            delta = delta | {"tool_calls": [call | {"index": at} for at, call in enumerate(calls)]}
        opening = {"index": choice["index"], "delta": delta, "logprobs": logprobs}
        yield chunk(completion, [opening | {"finish_reason": None}])
        carries_usage = not usage_apart and choice is completion["choices"][-1]
        yield chunk(completion, [closing | {"delta": {}}], **(usage if carries_usage else {}))
    if usage_apart and usage:
        yield chunk(completion, [], **usage)
    yield event(DONE)
