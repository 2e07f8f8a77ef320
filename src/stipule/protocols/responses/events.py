"""Take a streamed response from its events, and cut one into events again."""

from collections.abc import Collection, Iterator
from itertools import count

from stipule.protocols import Assembly, Json, UnreadableReplyError, named_event, object_at, text_at
from stipule.protocols.responses.items import text_part, without_words

_LAST = ("response.completed", "response.incomplete", "response.failed")
# The field of each kind of item or part that is streamed, and the name of its events.
_STREAMED = {
    "output_text": ("text", "output_text"),
    "refusal": ("refusal", "refusal"),
    "function_call": ("arguments", "function_call_arguments"),
    "custom_tool_call": ("input", "custom_tool_call_input"),
}
_UNDER_WAY: Json = {
    "status": "in_progress",
    "output": [],
    "usage": None,
    "incomplete_details": None,
}


class Events(Assembly):
    """A streamed response so far. Its last event holds all of it."""

    def __init__(self, body: Json, allowed: Collection[str]) -> None:
        super().__init__(body, allowed)
        self._response: Json = {}
        self._done: list[Json] = []
        self._numbers = count()
        # The first message, and the reasoning before it. Only its text may go early.
        self._message: Json | None = None
        self._leading: list[Json] = []
        self._may_release = True

    def take(self, event: Json) -> list[tuple[int, str]]:
        kind = text_at(event, "type")
        if kind == "response.created" or kind in _LAST:
            self._response, self.ended = object_at(event, "response"), kind in _LAST
        elif kind == "response.output_item.done":
            self._done.append(object_at(event, "item"))
        elif kind == "response.output_item.added":
            self._open(object_at(event, "item"))
        elif kind == "response.output_text.delta" and self._may_release and self._message:
            return [(0, text)] if (text := text_at(event, "delta")) else []
        return []

    def _open(self, item: Json) -> None:
        if self._message is None and item.get("type") == "message":
            self._message, self._leading = item, list(self._done)
            is_needed = self.body.get("tools") and any(each.get("content") for each in self._done)
            is_usual = all(each.get("type") == "reasoning" for each in self._done)
            self._may_release &= bool(self._response) and is_usual and not is_needed
        else:
            self._may_release &= self._message is None and item.get("type") == "reasoning"

    def whole(self) -> Json | None:
        if not self.ended or self._response.get("status") == "in_progress":
            return None
        # Some servers do not repeat the items at the end.
        return self._response | {"output": self._response.get("output") or self._done}

    def stored_ids(self) -> list[str]:
        stored = () if self.body.get("store") is False else (self._response, self._message or {})
        return [each["id"] for each in stored if isinstance(each.get("id"), str)]

    def release(self, index: int, text: str) -> bytes:
        events, message, at = list[bytes](), self._message or {}, len(self._leading)
        place = {"item_id": message.get("id"), "output_index": at, "content_index": 0}
        if not self.sent:
            events += self._opening(self._response)
            for before, item in enumerate(self._leading):
                events += self._item(before, without_words(item, self.allowed))
            events.append(self._added(at, message | {"content": []}))
            events.append(self._event("content_part.added", **place, part=text_part("")))
        self.sent[0] = self.sent.get(0, 0) + len(text)
        events.append(self._event("output_text.delta", **place, delta=text, logprobs=[]))
        return b"".join(events)

    def rest(self, answer: Json) -> bytes:
        events = [] if self.sent else self._opening(answer)
        kinds = [item["type"] for item in answer["output"]]
        if self.sent and "message" not in kinds:
            raise UnreadableReplyError("it ends without the message of its events")
        first = kinds.index("message") if self.sent else 0
        for at, item in list(enumerate(answer["output"]))[first:]:
            index = at + (len(self._leading) - first) * bool(self.sent)
            events += self._item(index, item, self.sent.get(0) if at == first else None)
        last = "incomplete" if answer.get("status") == "incomplete" else "completed"
        return b"".join([*events, self._event(last, response=answer)])

    def _event(self, kind: str, **fields: object) -> bytes:
        return named_event(f"response.{kind}", {"sequence_number": next(self._numbers), **fields})

    def _opening(self, response: Json) -> list[bytes]:
        blank = {n: v for n, v in response.items() if n not in ("stipule", "output_text")}
        blank |= _UNDER_WAY
        return [self._event(kind, response=blank) for kind in ("created", "in_progress")]

    def _added(self, index: int, item: Json) -> bytes:
        state = {"status": "in_progress"} if "status" in item else {}
        return self._event("output_item.added", output_index=index, item=item | state)

    def _item(self, index: int, item: Json, sent: int | None = None) -> Iterator[bytes]:
        """Write an item's events. Where `sent` is set, it is open and has that much of its text."""
        place: Json = {"item_id": item.get("id"), "output_index": index}
        if item["type"] != "message":
            field = _STREAMED.get(item["type"], ("",))[0]
            yield self._added(index, item | {field: ""} if field else item)
            yield from self._content(item, place, 0) if field else ()
        elif sent is None:
            yield self._added(index, item | {"content": []})
        for at, part in enumerate(item["content"] if item["type"] == "message" else ()):
            inner = place | {"content_index": at}
            if sent is None:
                blank = text_part("") if part["type"] == "output_text" else part | {"refusal": ""}
                yield self._event("content_part.added", **inner, part=blank)
            yield from self._content(part, inner | {"logprobs": []}, sent or 0)
            yield self._event("content_part.done", **inner, part=part)
        yield self._event("output_item.done", output_index=index, item=item)

    def _content(self, holder: Json, place: Json, sent: int) -> Iterator[bytes]:
        field, name = _STREAMED[holder["type"]]
        text = value if isinstance(value := holder.get(field), str) else ""
        if text[sent:]:
            yield self._event(f"{name}.delta", **place, delta=text[sent:])
        named = {"name": holder["name"]} if "name" in holder else {}
        yield self._event(f"{name}.done", **place, **named, **{field: text})
