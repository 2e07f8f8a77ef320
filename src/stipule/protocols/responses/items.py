"""Read a response's output strictly, and write it back without unchecked text."""

from collections.abc import Collection, Mapping
from typing import Any

from stipule.protocols import Delivery, Json, Turn, UnreadableReplyError, member, objects, text_at
from stipule.protocols.editing import clean_citations, joined_text, masked_within, passages_after

# Where each kind of call has what the model wrote for it.
_ARGUMENTS = ("arguments", "input", "action", "actions", "operation", "code", "queries")
# Where it has the result, if the provider ran it.
_RESULTS = ("output", "outputs", "results", "revised_prompt", "error")
_NOT_THE_MODELS = ("mcp_list_tools", "compaction")
_ECHOES = ("output_text", "choices", "output_messages")


def _is_call(item: Json) -> bool:
    return str(item.get("type")).endswith(("_call", "_request"))


def _arguments_key(item: Json) -> str:
    return next((name for name in _ARGUMENTS if name in item), _ARGUMENTS[0])


def _words(message: Json) -> str:
    return "".join(text_at(p, "text") for p in message["content"] if p["type"] != "refusal")


def read_response(response: Mapping[str, Any]) -> Turn:
    """Read a response's one turn. A built-in tool goes by its item's type, as `shell_call` does."""
    if response.get("status") not in (None, "completed", "incomplete"):
        raise UnreadableReplyError("it is not finished")
    passages, calls, refuses = [], [], False
    for item in objects(response.get("output"), "output"):
        kind = str(item.get("type"))
        if kind == "message":
            parts = objects(item.get("content"), "content")
            if any(part.get("type") not in ("output_text", "refusal") for part in parts):
                raise UnreadableReplyError("a message has a part of an unknown type")
            passages.append(_words(item))
            refuses |= any(text_at(part, "refusal") for part in parts if part["type"] == "refusal")
        elif _is_call(item):
            arguments = item.get(_arguments_key(item))
            calls.append({"name": str(item.get("name") or kind), "arguments": arguments})
        elif kind != "reasoning" and kind not in _NOT_THE_MODELS and not kind.endswith("_output"):
            raise UnreadableReplyError("`output` has an item of an unknown type")
    reason = "tool_calls" if calls else "stop"
    if response.get("status") == "incomplete":
        reason = str(member(response, "incomplete_details", "reason") or "max_output_tokens")
    return Turn(joined_text(passages, calls or refuses), reason, 0, dict(response), calls)


def text_part(text: str) -> Json:
    """Write the part of a message that holds its text."""
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


def without_words(reasoning: Json, allowed: Collection[str]) -> Json:
    """Keep of an item of reasoning its id and its encrypted form, which the provider wants back."""
    if "reasoning" in allowed:
        return reasoning
    kept = (name for name in ("id", "type", "status", "encrypted_content") if name in reasoning)
    return {name: reasoning[name] for name in kept} | {"summary": []}


def rewritten(delivery: Delivery) -> Json:
    """Give a response with its checked text and calls. An edited message has one part."""
    turn, text, calls, allowed, mask, report = delivery
    fields, mended = turn.fields or {}, iter(calls)
    before = [_words(item) for item in fields["output"] if item["type"] == "message"]
    passages, is_open = iter(passages_after(before, delivery)), turn.was_released
    output: list[Json] = []
    for item in fields["output"]:
        if item["type"] == "reasoning":
            output.append(_reasoning(item, delivery))
        elif item["type"] != "message":
            results = {name: item[name] for name in _RESULTS if name in item}
            output.append(item | masked_within(results, mask))
            if _is_call(item):
                key, arguments = _arguments_key(item), next(mended)["arguments"]
                if key in item:
                    output[-1][key] = arguments
        elif (passage := next(passages)) or not (text and _words(item)):
            output.append(item | {"content": _parts(item, passage, is_open, delivery)})
            is_open = False
        elif output and output[-1]["type"] == "reasoning":
            output.pop()  # it is refused without the item that it led to
    if text and not before:
        message = {"type": "message", "id": "msg_0", "role": "assistant", "status": "completed"}
        output.append(message | {"content": [text_part(text)]})
    unchecked = {name for item in output for name in _unread_in(item)}
    kept = {name: value for name, value in fields.items() if name in allowed or name not in _ECHOES}
    return kept | {"output": output, "stipule": report(sorted(unchecked))}


def _unread_in(item: Json) -> list[str]:
    if item["type"] == "message":
        return [n for part in item["content"] for n in ("refusal", "annotations") if part.get(n)]
    holders = ("content", "summary") if item["type"] == "reasoning" else _RESULTS
    return [item["type"]] * any(map(item.get, holders))


def _parts(message: Json, text: str, is_open: bool, delivery: Delivery) -> list[Json]:
    """Write a message's parts. One that `is_open` was begun in a stream, as a single part."""
    if delivery.turn.text is None:
        refusals = (part for part in message["content"] if part["type"] == "refusal")
        return [{"type": "refusal", "refusal": delivery.mask(part["refusal"])} for part in refusals]
    parts = [part for part in message["content"] if part["type"] != "refusal"]
    if text != _words(message) or (is_open and len(parts) != 1):
        return [text_part(text)]
    return [
        part | {"annotations": clean_citations(part.get("annotations"), delivery.mask)}
        for part in parts
    ]


def _reasoning(item: Json, delivery: Delivery) -> Json:
    """An open model's reasoning has no encrypted form, and goes back with the result of a call."""
    kept = without_words(item, delivery.allowed)
    is_wanted = delivery.tool_calls and item.get("content") and not delivery.turn.was_released
    if kept is item or not is_wanted:
        return kept
    texts = (delivery.mask(text_at(part, "text")) for part in objects(item["content"], "content"))
    return kept | {"content": [{"type": "reasoning_text", "text": text} for text in texts]}
