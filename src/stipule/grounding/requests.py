"""The records of `ground` and `summaries`, for the functions, the commands and the gateway."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct

from stipule.io.validation import Request, described_as

Text = Annotated[str, Meta(description="text")]
Texts = Annotated[list[Text], Meta(description="a list of texts")]
_Stated = Annotated[str, Meta(pattern=r"\S", description="text that is not empty")]
_Attempt = Annotated[int, Meta(ge=1, description="a whole number from 1")]


class Goal(Struct):
    """Something that the response must do. Without an `id`, it is named by its position."""

    text: _Stated
    id: Any = UNSET


EvidenceField = Texts | Text
GoalsField = list[Goal | _Stated] | None


class GroundRequest(Request, frozen=True):
    """A response, its evidence, and what was asked."""

    response: Text
    evidence: EvidenceField
    query: Text | None = None
    goals: GoalsField = None
    attempt: _Attempt | None = None
    max_attempts: _Attempt | None = None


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
