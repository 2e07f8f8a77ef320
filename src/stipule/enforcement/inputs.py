"""Hold what goes to the model to a mode's `input` rules: the user's words, and tools' results."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stipule.runtime.context import Context
from stipule.runtime.encoding import encode_json
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode
from stipule.runtime.repair.fixing import fix
from stipule.runtime.result import Result

_SYSTEM_ROLES = ("system", "developer")
# Any other speaker's words are input, so that an unknown role is no way around the rules.
_OWN_ROLES = (*_SYSTEM_ROLES, "assistant", "model", "ai")
_INPUT_TYPES = ("message", "human", "tool", "function", "HumanMessageChunk", "ToolMessageChunk")
# Where the providers' messages and parts keep their words.
_HOLDERS = ("content", "text", "output", "parts", "source", "title", "context", "reason")
_DEEPEST = 8


class Input:
    """One request's input. `results` has the verdict on each text as it came, and as it goes on."""

    def __init__(self, mode: Mode, context: Context) -> None:
        self._mode, self._context = mode.input, Context(phase=context.phase, given=context.given)
        self.results: list[tuple[Result, Result]] = []

    def mended(self, messages: Sequence[Any]) -> list[Any]:
        """Copy messages with their fixes made. They are left as they are without input rules."""
        if self._mode is None:
            return list(messages)
        return [self._message(message, at) for at, message in enumerate(messages)]

    def _message(self, message: Any, at: int) -> Any:
        if isinstance(message, Mapping):
            return self.content(message) if _is_input(message.get) else message
        if isinstance(message, str):
            return self._text(message)
        # The providers' SDKs and LangChain have pydantic objects for messages.
        if not _is_input(lambda name: getattr(message, name, None)):
            return message
        if not (hasattr(message, "model_copy") and hasattr(message, "content")):
            kind = type(message).__name__
            raise InputError(f"the input rules cannot read `messages[{at}]`, a {kind}; pass a dict")
        return message.model_copy(update={"content": self.content(message.content, 1)})

    def content(self, value: Any, depth: int = 0) -> Any:
        """Mend a text, or each text in a message or a list of parts. Images and files have none."""
        if depth > _DEEPEST:
            raise InputError("a message is nested too deeply for the input rules to read")
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, list | tuple):
            return [self.content(part, depth + 1) for part in value]
        if not isinstance(value, Mapping):
            return value
        # A part has a type. Any other object below a message is a tool's result.
        if depth and "type" not in value and "text" not in value:
            return self._json(value)
        names = (*_HOLDERS, "data") if value.get("type") == "text" else _HOLDERS
        return {k: self.content(v, depth + 1) if k in names else v for k, v in value.items()}

    @property
    def refusal(self) -> Result | None:
        """The verdict on the first text that still has an error."""
        return next((result for _, result in self.results if not result.valid), None)

    def _json(self, value: Mapping[str, Any]) -> Any:
        text = encode_json(value, "a tool's result").decode("utf-8", "surrogatepass")
        return value if (mended := self._text(text)) == text else json.loads(mended)

    def _text(self, text: str) -> str:
        if self._mode is None or not text:
            return text
        fixed = fix(self._mode, text, self._context)
        original = self._mode.check(text, self._context) if fixed.edits else fixed.result
        self.results.append((original, fixed.result))
        return fixed.text


def _is_input(field: Callable[[str], Any]) -> bool:
    role, kind = field("role"), field("type")
    if role is None and isinstance(kind, str):
        return kind.endswith(("_output", "_response")) or kind in _INPUT_TYPES
    return role not in _OWN_ROLES


def system_prompt(messages: object) -> str:
    """Join the words of a conversation's system messages."""
    listed = messages if isinstance(messages, list) else ()
    told = (m for m in listed if isinstance(m, Mapping) and m.get("role") in _SYSTEM_ROLES)
    return "\n\n".join(words_in(message.get("content")) for message in told)


def words_in(content: object) -> str:
    """Read a text, or the texts in a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    return "\n\n".join(text for text in texts if isinstance(text, str))
