"""Put a checked text back among an answer's parts, and mask the parts that no rule judges."""

from collections.abc import Callable, Sequence
from typing import Any

from stipule.protocols import Delivery, Json, UnreadableReplyError, listed

_BETWEEN_PASSAGES = "\n\n"
# Seals, ids and images: a mask would break them, and they show no words.
_OPAQUE = ("type", "id", "signature", "result")
_DEEPEST = 32


def joined_text(passages: Sequence[str], has_more: object) -> str | None:
    """Give a turn's text. It has none if its passages are blank, and it has calls or a refusal."""
    text = _BETWEEN_PASSAGES.join(filter(None, passages))
    return None if has_more and not text.strip() else text


def passages_after(before: Sequence[str], delivery: Delivery) -> list[str]:
    """Share a checked text among the passages that it was joined from.

    One that was edited by more than a mask goes with the next. If the first was released, it
    takes the rest instead.
    """
    rest, after = delivery.text or "", [""] * len(before)
    if rest == delivery.turn.text:
        return list(before)
    spoken = [at for at, passage in enumerate(before) if passage] or range(len(before))[:1]
    for at in spoken:
        if at != spoken[-1] and rest.startswith(head := _closed(before[at], rest, delivery)):
            after[at], rest = head.removesuffix(_BETWEEN_PASSAGES), rest[len(head) :]
        elif at == spoken[-1] or (delivery.turn.was_released and at == spoken[0]):
            after[at], rest = rest, ""
    return after


def _closed(passage: str, rest: str, delivery: Delivery) -> str:
    is_kept = rest.startswith(passage + _BETWEEN_PASSAGES)
    return (passage if is_kept else delivery.mask(passage)) + _BETWEEN_PASSAGES


def masked_within(value: Any, mask: Callable[[str], str], depth: int = 0) -> Any:
    """Mask each text in what a provider's own tool gave."""
    if depth > _DEEPEST:
        raise UnreadableReplyError("it is nested too deeply")
    if isinstance(value, list):
        return [masked_within(each, mask, depth + 1) for each in value]
    if isinstance(value, dict):
        return {
            name: inner if _is_opaque(name, value) else masked_within(inner, mask, depth + 1)
            for name, inner in value.items()
        }
    return mask(value) if isinstance(value, str) else value


def _is_opaque(name: str, holder: Json) -> bool:
    if not isinstance(holder[name], str):
        return False
    if name == "data":
        return holder.get("type") != "text"
    return name in _OPAQUE or name.startswith("encrypted_") or name.endswith("_id")


def clean_citations(cited: object, mask: Callable[[str], str]) -> list[Any]:
    """Leave out each citation that would need a mask, since it must match its source."""
    return [each for each in listed(cited) if masked_within(each, mask) == each]
