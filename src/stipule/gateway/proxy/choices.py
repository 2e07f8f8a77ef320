"""Read a completion's choices strictly, and write them back without unchecked text."""

from collections.abc import Collection
from typing import Any, NamedTuple

from stipule.gateway.errors import UnreadableReplyError

Json = dict[str, Any]

_CALLS = ("tool_calls", "function_call")
_TEXTLESS_MEMBERS = ("role", "name", *_CALLS)
_BESIDE_EMPTY_CONTENT = ("role", "name", "content", "reasoning", "thinking")
# Where servers repeat the model's output, outside its message.
_ECHOES = ("text", "content", "delta", "message", "output", "output_text", "token_ids", "__verbose")
_THOUGHTS = ("reasoning", "thinking")


class Choice(NamedTuple):
    """One choice as it came. `text` is None if it has only tool calls or a refusal."""

    fields: Json
    text: str | None
    finish_reason: str | None

    def rewritten(self, text: str | None, allowed: Collection[str]) -> Json:
        """Give the choice with `text` as its content, and no other field with the model's words."""
        given = self.fields["message"]
        edited = text != self.text
        kept = {*_TEXTLESS_MEMBERS, *allowed}
        if self.text is None:
            kept.add("refusal")
        if not edited:
            kept.add("annotations")  # they hold offsets into the content
        message = {name: value for name, value in given.items() if name in kept or _is_mute(value)}
        # Log-probabilities spell out every token, those of dropped fields too.
        withheld = edited or given.keys() - message.keys() - {"content"}
        fields = without_echoes(self.fields, allowed)
        if withheld and "logprobs" in fields and "logprobs" not in allowed:
            fields["logprobs"] = None
        return fields | {"message": message | {"content": text}}


def without_echoes(fields: Json, allowed: Collection[str]) -> Json:
    """Copy a completion or a choice, less the members that repeat the model's output."""
    return {
        name: value if name in allowed or name == "usage" else _without_inner_echoes(value, allowed)
        for name, value in fields.items()
        if name in allowed or not (name in _ECHOES or name.startswith(_THOUGHTS))
    }


def _without_inner_echoes(value: Any, allowed: Collection[str]) -> Any:
    """Drop such texts one level down too, in a provider's own object."""
    if not isinstance(value, dict):
        return value
    return {
        name: inner
        for name, inner in value.items()
        if name in allowed
        or not isinstance(inner, str)
        or not (name in _ECHOES or name.startswith(_THOUGHTS))
    }


def _is_mute(value: object) -> bool:
    return not value or isinstance(value, int | float)


def content_text(content: object) -> str:
    """Read `content`, which is null, a text, or a list of text parts."""
    if isinstance(content, str | None):
        return content or ""
    if isinstance(content, list) and all(
        isinstance(part, dict) and part.get("type") == "text" and isinstance(part.get("text"), str)
        for part in content
    ):
        return "".join(part["text"] for part in content)
    raise UnreadableReplyError("`content` is neither text nor a list of text parts")


def read_choices(completion: Json) -> list[Choice]:
    """Read every choice, or refuse the completion."""
    choices = completion.get("choices")
    if not isinstance(choices, list) or not choices:
        raise UnreadableReplyError("it has no `choices`")
    return [_read_choice(choice, f"choices[{at}]") for at, choice in enumerate(choices)]


def _read_choice(choice: object, place: str) -> Choice:
    if not isinstance(choice, dict) or not isinstance(message := choice.get("message"), dict):
        raise UnreadableReplyError(f"`{place}` has no `message`")
    if not isinstance(reason := choice.get("finish_reason"), str | None):
        raise UnreadableReplyError(f"`{place}.finish_reason` is not text")
    if reason == "error" or choice.get("error"):
        raise UnreadableReplyError(f"`{place}` ended in an error")
    calls = message.get("tool_calls") or []
    if not (
        isinstance(calls, list)
        and all(isinstance(call, dict) for call in calls)
        and isinstance(message.get("function_call") or {}, dict)
        and isinstance(message.get("refusal") or "", str)
    ):
        raise UnreadableReplyError(f"`{place}` has malformed tool calls or a malformed refusal")
    text = content_text(message.get("content"))
    if not text.strip():
        if any(message.get(name) for name in (*_CALLS, "refusal")):
            return Choice(choice, None, reason)
        # A model may spend all its tokens on reasoning. Words anywhere else are a reply we missed.
        spoken = {name for name, value in message.items() if not _is_mute(value)}
        elsewhere = any(not name.startswith(_BESIDE_EMPTY_CONTENT) for name in spoken)
        if elsewhere or choice.get("text") or "content" not in message:
            raise UnreadableReplyError(f"`{place}` has no text, tool call or refusal")
    return Choice(choice, text, reason)


def summed_usage(total: Any, more: Any) -> Any:
    """Add two `usage` objects, number by number, at any depth."""
    if isinstance(total, dict) and isinstance(more, dict):
        return {name: summed_usage(total.get(name), more.get(name)) for name in total | more}
    if type(total) in (int, float) and type(more) in (int, float):
        return total + more
    return total if more is None else more
