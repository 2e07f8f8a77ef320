"""Read a completion's choices strictly, and write them back without unchecked text."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from stipule.protocols import Delivery, Json, Turn, UnreadableReplyError, listed, member
from stipule.protocols.editing import clean_citations, joined_text

_CALLS = ("tool_calls", "function_call")
_TEXT_PARTS = ("text", "output_text", "input_text", None)
_TEXTLESS_MEMBERS = ("role", "name", *_CALLS)
_BESIDE_EMPTY_CONTENT = ("role", "name", "content", "reasoning", "thinking", "extra_content")
# Where servers repeat the model's output, outside its message.
_ECHOES = ("text", "content", "delta", "message", "output", "output_text", "token_ids", "__verbose")
_THOUGHTS = ("reasoning", "thinking")
_REASONING = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")
_SAID = ("text", "summary", "thinking")
_READ = (*_TEXTLESS_MEMBERS, "content")


def rewritten(delivery: Delivery) -> Json:
    """Give a choice with its checked text and calls, and only such other words as must pass."""
    turn, text, calls, allowed, mask, report = delivery
    fields, edited = turn.fields or {}, text != turn.text or list(calls) != list(turn.tool_calls)
    given, kept = fields.get("message") or {}, {*_TEXTLESS_MEMBERS, *allowed}
    message = {name: value for name, value in given.items() if name in kept or _is_mute(value)}
    if not edited and "annotations" in given.keys() - message:  # they hold offsets into the content
        message["annotations"] = clean_citations(given["annotations"], mask)
    # A provider wants its reasoning back with the result of a call.
    for name in [*["refusal"] * (turn.text is None), *_REASONING * bool(calls)]:
        if name not in message and (masked := _masked(given.get(name), mask)):
            message[name] = masked
    for (callee, key), call in zip(_callees(message), calls, strict=True):
        if callee.get(key) != call["arguments"]:
            callee[key] = call["arguments"]
    unchecked = [n for n, v in message.items() if n not in _READ and not _is_mute(v)]
    # Log-probabilities spell out every token, those of dropped fields too.
    withheld = edited or any(n != "content" and message.get(n) != given[n] for n in given)
    fields = without_echoes(fields, allowed)
    if withheld and "logprobs" in fields and "logprobs" not in allowed:
        fields["logprobs"] = None
    message = {"role": "assistant", **message, "content": text}
    return fields | {"message": message, "index": turn.index, "stipule": report(unchecked)}


def _masked(words: object, mask: Callable[[str], str]) -> object:
    """Mask a text. The blocks in a list are signed, so they are left out if they would change."""
    if not isinstance(words, list):
        return mask(words) if isinstance(words, str) else None
    blocks = [block for block in words if isinstance(block, dict)]
    # A stream gives them in fragments, and a value may lie across several.
    if not _is_clean(words, mask):
        blocks = [block for block in blocks if not _said([block])]
    return [block for block in blocks if _is_clean([block], mask)]


def _said(blocks: list[Any]) -> str:
    texts = (member(block, name) for block in blocks for name in _SAID)
    return "".join(text for text in texts if isinstance(text, str))


def _is_clean(blocks: list[Any], mask: Callable[[str], str]) -> bool:
    return mask(said := _said(blocks)) == said


def without_echoes(fields: Json, allowed: Collection[str]) -> Json:
    """Copy a completion or a choice, less the members that repeat the model's output."""

    def is_echo(name: str) -> bool:
        return name not in allowed and (name in _ECHOES or name.startswith(_THOUGHTS))

    kept = {name: value for name, value in fields.items() if not is_echo(name)}
    # Drop such texts one level down too, in a provider's own object.
    for name, value in kept.items():
        if isinstance(value, dict) and name != "usage" and name not in allowed:
            kept[name] = {n: v for n, v in value.items() if not (isinstance(v, str) and is_echo(n))}
    return kept


def _is_mute(value: object) -> bool:
    return not value or isinstance(value, int | float)


def content_text(content: object) -> str:
    """Read `content`: null, a text, or a list of parts. Refusals and thoughts are no text."""
    if isinstance(content, str | None):
        return content or ""
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        parts = [part for part in content if part.get("type") not in ("refusal", *_THOUGHTS)]
        if all(p.get("type") in _TEXT_PARTS and isinstance(p.get("text"), str) for p in parts):
            return "".join(part["text"] for part in parts)
    raise UnreadableReplyError("`content` is neither text nor a list of text parts")


def text_of(message: Mapping[str, Any]) -> str | None:
    """Read a message's text, or give None if it has only tool calls or a refusal."""
    has_more = any(message.get(name) for name in (*_CALLS, "refusal"))
    return joined_text([content_text(message.get("content"))], has_more)


def _callees(message: Mapping[str, Any]) -> list[tuple[Json, str]]:
    """List the objects that name a tool, each with the key of its arguments."""
    legacy = [{"function": call}] if (call := message.get("function_call")) else []
    callees = []
    for call in listed(message.get("tool_calls")) + legacy:
        if isinstance(call, dict):
            kind = "custom" if call.get("custom") else "function"
            callee = call[kind] if isinstance(call.get(kind), dict) else call
            callees.append((callee, "input" if kind == "custom" else "arguments"))
    return callees


def calls_of(message: Mapping[str, Any]) -> list[Json]:
    """Read a message's tool calls. One without a name is of no tool that a mode declares."""
    return [
        {"name": str(callee.get("name") or "?"), "arguments": callee.get(key)}
        for callee, key in _callees(message)
    ]


def logged_text(message: Mapping[str, Any]) -> str | None:
    """Read a logged message, whose words may also be in `parts` or in an audio transcript."""
    text, parts, audio = text_of(message), message.get("parts") or [], message.get("audio") or {}
    if not parts and not audio:
        return text
    if not isinstance(parts, list) or not all(isinstance(part, str | dict) for part in parts):
        raise UnreadableReplyError("`parts` is no list of texts or objects")
    transcript = audio.get("transcript") if isinstance(audio, dict) else None
    if audio and not isinstance(transcript, str):
        raise UnreadableReplyError("its `audio` has no `transcript`")
    shown = "".join(map(_part_text, parts))
    said = dict.fromkeys(each for each in (text, shown, transcript) if each and each.strip())
    return "\n\n".join(said) or None


def _part_text(part: str | Json) -> str:
    """Give what a part shows. Thoughts, calls and files show no words."""
    if isinstance(part, str):
        return part
    if part.get("thought") or part.get("type") not in _TEXT_PARTS:
        return ""
    text = part.get("text", part.get("content"))
    if not isinstance(text, str | None) or (text is None and part.get("type")):
        raise UnreadableReplyError("one of its `parts` has no text")
    return text or ""


def read_choice(
    choice: object, position: int, read: Callable[[Mapping[str, Any]], str | None] = text_of
) -> Turn:
    """Read one choice of a completion."""
    if isinstance(choice, dict) and (
        choice.get("finish_reason") == "content_filter"
        or (choice.get("finish_reason") == "length" and "message" in choice)
    ):
        # Azure leaves out what it has filtered, and Gemini what it had no tokens left for.
        left = choice.get("message") or {}
        choice = choice | {"message": {"content": None, **left} if isinstance(left, dict) else left}
    if not isinstance(choice, dict) or not isinstance(message := choice.get("message"), dict):
        raise UnreadableReplyError(f"`choices[{position}]` has no `message`")
    if not isinstance(reason := choice.get("finish_reason"), str | None):
        raise UnreadableReplyError(f"`choices[{position}].finish_reason` is not text")
    return Turn(read(message), reason, choice.get("index", position), choice, calls_of(message))


def relayed_turn(choice: Any, position: int) -> Turn:
    """Read a choice that a client will see, so that nothing in it may be left unread."""
    turn = read_choice(choice, position)
    message, place = (turn.fields or {})["message"], f"`choices[{position}]`"
    if turn.finish_reason == "error" or choice.get("error"):
        raise UnreadableReplyError(f"{place} ended in an error")
    calls = message.get("tool_calls") or []
    if not (
        isinstance(calls, list)
        and all(isinstance(call, dict) for call in calls)
        and isinstance(message.get("function_call") or {}, dict)
        and isinstance(message.get("refusal") or "", str)
    ):
        raise UnreadableReplyError(f"{place} has malformed tool calls or a malformed refusal")
    if turn.text is not None and not turn.text.strip():
        # A model may spend all its tokens on reasoning. Words anywhere else are a reply we missed.
        spoken = {name for name, value in message.items() if not _is_mute(value)}
        elsewhere = any(not name.startswith(_BESIDE_EMPTY_CONTENT) for name in spoken)
        if elsewhere or choice.get("text") or "content" not in message:
            raise UnreadableReplyError(f"{place} has no text, tool call or refusal")
    return turn
