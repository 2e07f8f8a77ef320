"""Put a streamed completion together from its chunks, and cut one into chunks again."""

from collections.abc import Collection
from typing import Any

from stipule.io.json import to_json
from stipule.protocols import (
    Assembly,
    Json,
    UnreadableReplyError,
    member,
    objects,
    whole_characters,
)
from stipule.protocols.chat_completions.choices import content_text
from stipule.runtime.repair.json_strings import is_json

_MOST_CHOICES = 128
_NAMING_FIELDS = ("id", "created", "model", "system_fingerprint")
# Some servers send these again in every chunk.
_NAMES = frozenset(("role", "id", "type", "name", "format"))
_PER_CHUNK = ("choices", "object", "obfuscation")
_DEEPEST = 32


class _Pieces(list[str]):
    """A text that is still arriving."""


class _Items(dict[int, list[Json]]):
    """Tool calls that are still arriving, by index. Gemini gives several the same one."""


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
    for delta in objects(deltas, "tool_calls"):
        index = delta.pop("index", None)
        sharers = calls.setdefault(index if type(index) is int else max(calls, default=0), [])
        if not sharers or _opens_another(sharers[-1], delta):
            sharers.append({})
        _merge(sharers[-1], delta, depth + 1)


def _opens_another(call: Json, delta: Json) -> bool:
    """Tell a new call from more of this one: by a name with a new id, or with new arguments."""
    if not member(delta, "function", "name") or not member(call, "function", "name"):
        return False
    if delta.get("id") and call.get("id") and delta["id"] != call["id"]:
        return True
    before, more = _joined(call["function"].get("arguments")), delta["function"].get("arguments")
    return isinstance(before, str) and isinstance(more, str) and is_json(before) and is_json(more)


def _joined(value: Any) -> Any:
    if isinstance(value, _Pieces):
        return whole_characters("".join(value))
    if isinstance(value, _Items):
        return [_joined(call) for index in sorted(value) for call in value[index]]
    if isinstance(value, dict):
        return {name: _joined(member) for name, member in value.items()}
    return value


class Chunks(Assembly):
    """A streamed completion so far."""

    def __init__(self, body: Json, allowed: Collection[str]) -> None:
        super().__init__(body, allowed)
        self._choices: dict[int, Json] = {}
        self._envelope: Json = {}

    def take(self, event: Json) -> list[tuple[int, str]]:
        choices = event.get("choices")
        if not isinstance(choices, list) and not (choices is None and "usage" in event):
            raise UnreadableReplyError("a chunk has no `choices`")
        for name, value in event.items():
            if name not in _PER_CHUNK and (value or name not in self._envelope):
                self._envelope[name] = value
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

    def release(self, index: int, text: str) -> bytes:
        deltas = []
        if index not in self.sent:
            # OpenAI's client needs each choice to open after those before it, in its own chunk.
            earlier = {*self._choices, *range(min(index, _MOST_CHOICES))} - self.sent.keys()
            opening = [each for each in sorted(earlier) if each <= index]
            self.sent |= dict.fromkeys(opening, 0)
            deltas = [(each, {"role": "assistant", "content": ""}) for each in opening]
        self.sent[index] += len(text)
        names = {name: v for name, v in self._envelope.items() if name in _NAMING_FIELDS}
        return b"".join(
            _chunk(names, [{"index": each, "delta": delta, "finish_reason": None}])
            for each, delta in [*deltas, (index, {"content": text})]
        )

    def whole(self) -> Json | None:
        finished = self._choices and all(c.get("finish_reason") for c in self._choices.values())
        if not self.ended and not finished:
            return None
        choices = [_joined(self._choices[index]) for index in sorted(self._choices)]
        return self._envelope | {"object": "chat.completion", "choices": choices}

    def rest(self, answer: Json) -> bytes:
        # Only a client that asked for the usage expects a chunk with no choice.
        usage_apart = member(self.body, "stream_options", "include_usage")
        usage = {"usage": answer["usage"]} if answer.get("usage") else {}
        chunks: list[bytes] = []
        for choice in answer["choices"]:
            closing, index = dict(choice), choice["index"]
            delta, logprobs = closing.pop("message"), closing.pop("logprobs", None)
            if self.sent and index in self.sent:
                delta = delta | {"content": (delta["content"] or "")[self.sent[index] :]}
                del delta["role"]  # clients join the texts of all deltas, roles too
            if calls := delta.get("tool_calls"):
                delta = delta | {"tool_calls": [c | {"index": at} for at, c in enumerate(calls)]}
            opening = {"index": index, "delta": delta, "logprobs": logprobs, "finish_reason": None}
            beside = usage if not usage_apart and choice is answer["choices"][-1] else {}
            chunks += _chunk(answer, [opening]), _chunk(answer, [closing | {"delta": {}}], **beside)
        if usage_apart and usage:
            chunks.append(_chunk(answer, [], **usage))
        return b"".join([*chunks, b"data: [DONE]\n\n"])


def event(data: Json) -> bytes:
    """Frame one event."""
    return b"data: " + to_json(data) + b"\n\n"


def _chunk(envelope: Json, choices: list[Json], **more: Any) -> bytes:
    shared = {name: value for name, value in envelope.items() if name != "usage"}
    return event(shared | {"object": "chat.completion.chunk", "choices": choices, **more})
