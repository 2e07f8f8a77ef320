"""Read a message's blocks strictly, and write them back without unchecked text."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from stipule.protocols import Delivery, Json, Turn, UnreadableReplyError, objects, text_at

THOUGHTS = ("thinking", "redacted_thinking")
_ECHOES = ("completion", "text", "output_text", "choices")


def is_call(block: Json) -> bool:
    """Tell whether a block calls a tool, the client's or the provider's own."""
    return str(block.get("type")).endswith("tool_use")


def read_message(message: Mapping[str, Any]) -> Turn:
    """Read one turn. Blocks of text that touch are one passage, as citations cut a sentence."""
    content, reason = message.get("content"), message.get("stop_reason")
    if not isinstance(reason, str | None):
        raise UnreadableReplyError("`stop_reason` is not text")
    listed = objects(
        [{"type": "text", "text": content}] if isinstance(content, str) else content, "content"
    )
    passages, calls = [], []
    for kind, run in groupby(listed, lambda block: block.get("type")):
        same = list(run)
        if kind == "text":
            passages.append("".join(text_at(block, "text") for block in same))
        elif is_call(same[0]):
            calls += [
                {"name": str(b.get("name") or "?"), "arguments": b.get("input")} for b in same
            ]
        elif kind not in THOUGHTS and not str(kind).endswith("tool_result"):
            raise UnreadableReplyError("`content` has a block of an unknown type")
    text = "\n\n".join(filter(None, passages))
    return Turn(
        None if calls and not text.strip() else text,
        reason,
        0,
        {**message, "content": listed},
        calls,
    )


def rewritten(delivery: Delivery) -> Json:
    """Give a message with its checked text and calls. An edited text is one block."""
    turn, text, calls, allowed, _, report = delivery
    fields, mended = turn.fields or {}, iter(calls)
    content: list[Json] = []
    unchecked, is_written = set[str](), False
    for block in fields["content"]:
        kind = block["type"]
        if is_call(block):
            content.append(block | {"input": next(mended)["arguments"]})
        elif kind == "text" and text == turn.text and not turn.was_released:
            content.append(block)
        elif kind == "text":
            content += [{"type": "text", "text": text}] * bool(text and not is_written)
            is_written = True
        # A call's result must come with the thoughts behind it. A mask would break their seal.
        elif kind not in THOUGHTS or kind in allowed or (calls and _is_clean(block, delivery)):
            content.append(block)
            unchecked.add(kind)
    if text and not any(block["type"] == "text" for block in content):
        content.append({"type": "text", "text": text})
    kept = {name: value for name, value in fields.items() if name in allowed or name not in _ECHOES}
    return kept | {"content": content, "stipule": report(sorted(unchecked))}


def _is_clean(block: Json, delivery: Delivery) -> bool:
    words = str(block.get("thinking") or "")
    return delivery.mask(words) == words
