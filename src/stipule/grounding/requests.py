"""The records of `ground` and `summaries`, for the functions, the commands and the gateway."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct

from stipule.io.json import to_json
from stipule.io.validation import Request, described_as
from stipule.runtime.errors import InputError

Text = Annotated[str, Meta(description="text")]
Texts = Annotated[list[Text], Meta(description="a list of texts")]
_Stated = Annotated[str, Meta(pattern=r"\S", description="text that is not empty")]
_Attempt = Annotated[int, Meta(ge=1, description="a whole number from 1")]


class Goal(Struct):
    """Something that the response must do. Without an `id`, it is named by its position."""

    text: _Stated
    id: Any = UNSET


class Passage(Struct, frozen=True, omit_defaults=True):
    """One item of the evidence. A record is held as its JSON."""

    text: str
    id: str | None = None


_Item = Annotated[
    str | dict[str, Any] | list[Any], Meta(description="text, a passage or a JSON record")
]
EvidenceField = (
    Annotated[list[_Item], Meta(description="a list of texts, passages or records")] | Text
)
Threshold = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]
GoalsField = list[Goal | _Stated] | None


class GroundRequest(Request, frozen=True):
    """A response, its evidence, and what was asked."""

    response: Text
    evidence: EvidenceField
    query: Text | None = None
    goals: GoalsField = None
    attempt: _Attempt | None = None
    max_attempts: _Attempt | None = None
    threshold: Threshold | None = None


class Section(Struct):
    """A section and its summary. Other fields come back as they were."""

    section_title: Any = None
    section_text: Text | None = None
    section_summary_text: Text | None = None
    key_points: Texts | None = None
    warnings: Texts | None = None


class SummariesRequest(Request, frozen=True):
    """Sections with their summaries."""

    section_summaries: Annotated[list[Any], described_as(list[Section])]
    evidence_mode: Literal["normal", "strict"] | None = None
    threshold: Threshold | None = None


def read_passages(evidence: list[Any] | str) -> list[Passage]:
    """Take texts and `{"id", "text"}` passages as they are, and write anything else as JSON."""
    passages = []
    for at, item in enumerate([evidence] if isinstance(evidence, str) else evidence):
        name = (
            item.get("id") if isinstance(item, dict) and isinstance(item.get("text"), str) else None
        )
        if isinstance(item, dict) and item.keys() <= {"id", "text"} and "text" in item:
            item = item["text"]
        try:
            text = item if isinstance(item, str) else to_json(item).decode()
        except TypeError as error:
            raise InputError(f"`evidence[{at}]` is not JSON data: {error}") from None
        passages.append(Passage(text, None if name is None else str(name)))
    return passages
