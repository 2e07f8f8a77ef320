"""Check the options that come with a reply, and put them in the form that the kernel takes."""

import json
from collections.abc import Mapping
from typing import Any

from stipule.runtime.errors import InputError, wrong_type
from stipule.runtime.kernel._glue import dump_json
from stipule.runtime.spec import LAST_PHASE

MAX_TEXT_BYTES = 64 << 20

Blocks = Mapping[str, Any]
References = Mapping[str, Mapping[str, Any]]

_encode_json = json.JSONEncoder(check_circular=False, ensure_ascii=False).encode
# An object too deep for Python to write is far too deep for the kernel, as this is.
_TOO_DEEP = "[" * 100


def encode_text(text: object, name: str = "text") -> bytes:
    """Encode a text that plain UTF-8 refused. A lone surrogate passes as one odd character."""
    if not isinstance(text, str):
        error = wrong_type(name, "a string", text)
        raise InputError(f"{error}; decode it first") if isinstance(text, bytes) else error
    return text.encode("utf-8", "surrogatepass")


def checked_phase(phase: object) -> int:
    """Refuse anything but a rollout phase."""
    if type(phase) is not int or not 1 <= phase <= LAST_PHASE:
        raise InputError(
            f"`phase` must be a whole number from 1 to {LAST_PHASE}, not {phase!r:.40}"
        )
    return phase


def checked_references(references: object) -> References:
    """Refuse anything but a table. Its rows are checked when they are cited."""
    if not isinstance(references, dict | Mapping):
        raise wrong_type("references", "a mapping from fact ids to title and url", references)
    return references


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
        plain = None if isinstance(content, str) else dump_json(content)
        encoded.append((index, plain or _encode_block(tag, content)))
    return encoded


def _encode_block(tag: str, content: object) -> bytes:
    try:
        text = content if isinstance(content, str) else _encode_json(content)
    except RecursionError:
        text = _TOO_DEEP
    except (TypeError, ValueError) as error:
        raise InputError(f"the block `{tag}` cannot be written as JSON: {error}") from None
    return text.encode("utf-8", "surrogatepass")


def cited_source(references: References, fact_id: str) -> tuple[str, str]:
    """Give a fact's title and URL, each on one line. One of the two may be empty."""
    row: object = references[fact_id]
    if isinstance(row, Mapping):
        title, url = row.get("title") or "", row.get("url") or ""
        if isinstance(title, str) and isinstance(url, str) and (title + url).strip():
            return " ".join(title.split()), "%20".join(url.split())
    raise InputError(f"the reference {fact_id} must have a `title` or a `url`, as text")
