"""Put a text and its blocks into the bytes that the kernel reads."""

from collections.abc import Mapping

import msgspec

from stipule.runtime.errors import InputError, wrong_type
from stipule.runtime.kernel._glue import has_null

# An object too deep for Python to write is far too deep for the kernel, as this is.
_TOO_DEEP = b"[" * 100
_encode, _decode, _spaced = msgspec.json.encode, msgspec.json.decode, msgspec.json.format


def encode_text(text: object) -> bytes:
    """Encode a text as UTF-8. A lone surrogate passes as one odd character."""
    if not isinstance(text, str):
        error = wrong_type("text", "a string", text)
        raise InputError(f"{error}; decode it first") if isinstance(text, bytes) else error
    return text.encode("utf-8", "surrogatepass")


def encode_blocks(blocks: object, tags: list[str]) -> list[tuple[int, bytes]]:
    """Give each block that was passed apart as its tag's index and its content."""
    if type(blocks) is not dict and not isinstance(blocks, Mapping):
        raise wrong_type("blocks", "a mapping from tags to JSON", blocks)
    encoded = []
    for tag, content in blocks.items():
        if content is None:
            continue
        try:
            index = tags.index(tag.lower())
        except (ValueError, AttributeError):
            declared = ", ".join(tags) or "none"
            raise InputError(f"unknown block {tag!r:.60}; this mode declares: {declared}") from None
        encoded.append((index, encode_json(content, f"the block `{tag}`")))
    return encoded


def encode_json(content: object, name: str) -> bytes:
    """Write parsed JSON as `json.dumps` would. Raw JSON stays as it is."""
    if isinstance(content, str):
        return encode_text(content)
    try:
        # msgspec is ten times as fast, but it turns NaN into null.
        if not has_null(data := _encode(content)) or _decode(data) == content:
            return _spaced(data, indent=0)
    except (TypeError, ValueError, RecursionError):
        pass
    import json

    try:
        return encode_text(json.dumps(content, check_circular=False, ensure_ascii=False))
    except RecursionError:
        return _TOO_DEEP
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be written as JSON: {error}") from None
