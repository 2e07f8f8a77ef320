"""All that a caller knows beside the text, and the checks on it that the engine needs."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from stipule.runtime.errors import InputError, wrong_type
from stipule.runtime.spec import LAST_PHASE

Blocks = Mapping[str, Any]
References = Mapping[str, Mapping[str, Any]]
Given = Mapping[str, Any]
ToolCalls = Sequence[Mapping[str, Any]]


class Context(msgspec.Struct, frozen=True, gc=False):
    """What is known of a reply. Each gate reads the fields that it needs, and checks them.

    `studies` is what `scrub` calls `evidence`. `wants_json` says that the client will parse the
    reply. The other fields are named as the arguments of `check`, `scrub` and `ground` are.
    """

    blocks: Blocks | None = None
    references: References | None = None
    phase: int | None = None
    finish_reason: str | None = None
    given: Given | None = None
    tool_calls: ToolCalls | None = None
    patient: Any = None
    studies: Any = None
    evidence: Any = None
    query: Any = None
    goals: Any = None
    attempt: int | None = None
    max_attempts: int | None = None
    wants_json: bool = False


NO_CONTEXT = Context()
#: For a scan that runs no rule, and so needs no given value.
LAYOUT_ONLY = Context()


def checked_phase(phase: object) -> int:
    """Refuse anything but a rollout phase."""
    if type(phase) is not int or not 1 <= phase <= LAST_PHASE:
        raise InputError(
            f"`phase` must be a whole number from 1 to {LAST_PHASE}, not {phase!r:.40}"
        )
    return phase


def check_references(references: object) -> None:
    """Refuse anything but a table, or None. Its rows are checked when they are cited."""
    if references is not None and not isinstance(references, dict | Mapping):
        raise wrong_type("references", "a mapping from fact ids to title and url", references)


def cited_source(references: References, fact_id: str) -> tuple[str, str]:
    """Give a fact's title and URL, each on one line. One of the two may be empty."""
    row: object = references[fact_id]
    if isinstance(row, Mapping):
        title, url = row.get("title") or "", row.get("url") or ""
        if isinstance(title, str) and isinstance(url, str) and (title + url).strip():
            return " ".join(title.split()), "%20".join(url.split())
    raise InputError(f"the reference {fact_id} must have a `title` or a `url`, as text")
