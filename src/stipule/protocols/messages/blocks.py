"""Read a message's blocks strictly, and write them back without unchecked text."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from stipule.protocols import Delivery, Json, Turn, UnreadableReplyError, objects, text_at
from stipule.protocols.editing import clean_citations, joined_text, masked_within, passages_after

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
    spelled_out = [{"type": "text", "text": content}] if isinstance(content, str) else content
    blocks = objects(spelled_out, "content")
    passages, calls = [], []
    for kind, run in _runs(blocks):
        if kind == "text":
            passages.append(_words(run))
        elif is_call(run[0]):
            calls += [{"name": str(b.get("name") or "?"), "arguments": b.get("input")} for b in run]
        elif kind not in (*THOUGHTS, "compaction") and not str(kind).endswith("tool_result"):
            raise UnreadableReplyError("`content` has a block of an unknown type")
    return Turn(joined_text(passages, calls), reason, 0, {**message, "content": blocks}, calls)


def rewritten(delivery: Delivery) -> Json:
    """Give a message with its checked text and calls. An edited passage is one block."""
    turn, text, calls, allowed, mask, report = delivery
    fields, mended = turn.fields or {}, iter(calls)
    runs = _runs(fields["content"])
    before = [_words(run) for kind, run in runs if kind == "text"]
    passages, is_open = iter(passages_after(before, delivery)), turn.was_released
    content: list[Json] = []
    for kind, run in runs:
        if kind == "text":
            content += (written := _passage(run, next(passages), is_open, delivery))
            is_open &= not written
        elif is_call(run[0]):
            content += [block | {"input": next(mended)["arguments"]} for block in run]
        elif kind in allowed:
            content += run
        elif kind not in THOUGHTS:
            content += masked_within(run, mask)
        # A call's result must come with the thoughts behind it. A mask would break their seal.
        elif calls and not is_open:
            thoughts = ((block, str(block.get("thinking") or "")) for block in run)
            content += [block for block, words in thoughts if mask(words) == words]
    if text and not before:
        content.append({"type": "text", "text": text})
    unchecked = {b["type"] for b in content if b["type"] != "text" and not is_call(b)}
    unchecked |= {"citations" for block in content if block.get("citations")}
    kept = {name: value for name, value in fields.items() if name in allowed or name not in _ECHOES}
    return kept | {"content": content, "stipule": report(sorted(unchecked))}


def _runs(blocks: list[Json]) -> list[tuple[Any, list[Json]]]:
    return [(kind, list(run)) for kind, run in groupby(blocks, lambda block: block.get("type"))]


def _words(run: list[Json]) -> str:
    return "".join(text_at(block, "text") for block in run)


def _passage(run: list[Json], text: str, is_open: bool, delivery: Delivery) -> list[Json]:
    """Write a run of text blocks. One that `is_open` was begun in a stream, as a single block."""
    if text != _words(run) or (not text and (is_open or delivery.text != "")):
        return [{"type": "text", "text": text}] * bool(text)
    run = [
        block | {"citations": clean_citations(cited, delivery.mask)}
        if (cited := block.get("citations"))
        else block
        for block in run
    ]
    citations = [each for block in run for each in block.get("citations") or ()]
    return [{"type": "text", "text": text, "citations": citations}] if is_open else run
