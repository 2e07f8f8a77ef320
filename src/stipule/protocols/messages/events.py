"""Put a streamed message together from its events, and cut one into events again."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from stipule.io.json import to_json
from stipule.protocols import (
    Assembly,
    Json,
    UnreadableReplyError,
    json_in,
    named_event,
    object_at,
    objects,
    text_at,
    whole_characters,
)
from stipule.protocols.messages.blocks import THOUGHTS, is_call

# Each kind of delta, with the field that holds its piece.
_PIECES = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}
_OPENING = ("id", "type", "role", "model", "usage")
_CLOSING = ("stop_reason", "stop_sequence", "stop_details", "container")
_NO_TEXT = {"type": "text", "text": ""}


class Events(Assembly):
    """A streamed message so far."""

    def __init__(self, body: Json, allowed: Collection[str]) -> None:
        super().__init__(body, allowed)
        self._message: Json = {}
        self._blocks: dict[object, Json] = {}
        self._pieces: dict[object, defaultdict[str, list[str]]] = {}
        # Text may go early until a block comes that would have to stand before it.
        self._may_release = True

    def take(self, event: Json) -> list[tuple[int, str]]:
        kind, index = text_at(event, "type"), str(event.get("index"))
        if kind == "message_start":
            self._message = object_at(event, "message")
        elif kind == "message_delta":
            delta, usage = objects([event.get("delta"), event.get("usage") or {}], "delta")
            [before] = objects([self._message.get("usage") or {}], "usage")
            counts = {name: count for name, count in usage.items() if count is not None}
            self._message |= delta | {"usage": before | counts}
        elif kind == "content_block_start":
            return self._open(index, object_at(event, "content_block"))
        elif kind == "content_block_delta":
            return self._add(index, object_at(event, "delta"))
        self.ended |= kind == "message_stop"
        return []

    def _open(self, index: str, block: Json) -> list[tuple[int, str]]:
        if index in self._blocks:
            raise UnreadableReplyError("two blocks have the same `index`")
        self._blocks[index], self._pieces[index] = block, defaultdict(list)
        kind = block.get("type")
        if kind == "text":
            return self._add(index, {"type": "text_delta", "text": block.get("text") or ""})
        may_call = self.body.get("tools") or self.body.get("mcp_servers")
        is_dropped = kind in THOUGHTS and kind not in self.allowed and not may_call
        self._may_release &= is_dropped and not any("text" in p for p in self._pieces.values())
        return []

    def _add(self, index: str, delta: Json) -> list[tuple[int, str]]:
        if (block := self._blocks.get(index)) is None or index != next(reversed(self._blocks)):
            raise UnreadableReplyError("a delta is not for the open block")
        if delta.get("type") == "citations_delta":
            earlier = objects(block.get("citations") or [], "citations")
            block["citations"] = [*earlier, delta.get("citation")]
            return []
        if delta.get("type") == "compaction_delta":  # it comes whole
            block |= {name: value for name, value in delta.items() if name != "type"}
            return []
        if (field := _PIECES.get(str(delta.get("type")))) is None:
            raise UnreadableReplyError("a delta is of an unknown type")
        self._pieces[index][field].append(piece := text_at(delta, field))
        is_shown = field == "text" and block.get("type") == "text"
        return [(0, piece)] if is_shown and piece and self._may_release else []

    def whole(self) -> Json | None:
        if not (self.ended or self._message.get("stop_reason")):
            return None
        if not self._message:
            raise UnreadableReplyError("it has no `message_start`")
        for index, block in self._blocks.items():
            block |= {name: whole_characters("".join(p)) for name, p in self._pieces[index].items()}
            if written := block.pop("partial_json", "").strip():
                # An input that is no object stays text, for the rules to refuse.
                block["input"] = value if isinstance(value := json_in(written), dict) else written
        return self._message | {"content": list(self._blocks.values())}

    def release(self, index: int, text: str) -> bytes:
        opening = b"" if self.sent else _start(self._message) + _block_start(0, _NO_TEXT)
        self.sent[0] = self.sent.get(0, 0) + len(text)
        return opening + _delta(0, "text_delta", text)

    def rest(self, answer: Json) -> bytes:
        events = [] if self.sent else [_start(answer, stipule=answer["stipule"])]
        for index, block in enumerate(answer["content"]):
            if self.sent and not index:
                events += _text_events(0, block, self.sent[0])
            else:
                events += _block_events(index, block)
            events.append(named_event("content_block_stop", {"index": index}))
        closing = {name: answer[name] for name in _CLOSING if name in answer}
        last = {"delta": closing, "usage": answer.get("usage") or {"output_tokens": 0}}
        events.append(named_event("message_delta", last | {"stipule": answer["stipule"]}))
        return b"".join([*events, named_event("message_stop", {})])


def _start(message: Json, **more: Json) -> bytes:
    head = {name: message[name] for name in _OPENING if name in message}
    blank: Json = {"content": [], "stop_reason": None, "stop_sequence": None}
    return named_event("message_start", {"message": {"usage": {}} | head | blank | more})


def _block_start(index: int, block: Json) -> bytes:
    return named_event("content_block_start", {"index": index, "content_block": block})


def _delta(index: int, kind: str, piece: object) -> bytes:
    delta = {"type": kind, _PIECES.get(kind, "citation"): piece}
    return named_event("content_block_delta", {"index": index, "delta": delta})


def _text_events(index: int, block: Json, sent: int = 0) -> Iterator[bytes]:
    yield from (_delta(index, "citations_delta", each) for each in block.get("citations") or ())
    yield _delta(index, "text_delta", block["text"][sent:])


def _block_events(index: int, block: Json) -> Iterator[bytes]:
    if is_call(block):
        given = block["input"]
        written = given if isinstance(given, str) else to_json(given or {}).decode()
        yield _block_start(index, block | {"input": {}})
        yield _delta(index, "input_json_delta", written)
    elif block["type"] == "text":
        yield _block_start(index, _NO_TEXT)
        yield from _text_events(index, block)
    elif block["type"] == "thinking":
        yield _block_start(index, block | {"thinking": "", "signature": ""})
        yield _delta(index, "thinking_delta", block.get("thinking") or "")
        yield _delta(index, "signature_delta", block.get("signature") or "")
    else:
        yield _block_start(index, block)
