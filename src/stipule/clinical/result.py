"""What the gate returns."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict, cast

from stipule.clinical.codes import CODES
from stipule.runtime.repair.edits import EditData

Status = Literal["passed", "modified", "flagged", "blocked"]


class ContraindicationData(TypedDict):
    """A flag as JSON."""

    type: str
    severity: str
    details: str
    recommendation: str
    source: str


class ScrubData(TypedDict):
    """What the clinical gate found, as JSON."""

    status: Status
    text: str
    modifications: list[EditData]
    contraindications: list[ContraindicationData]
    unchecked: list[str]
    complete: bool
    warnings: list[str]
    edited: bool
    rules_hash: str


class Modification(NamedTuple):
    """The public view of an `Edit`. Offsets count code points in the text as it was given."""

    code: str
    before: str
    after: str
    start: int
    end: int


class Contraindication(NamedTuple):
    """An advised drug that does not suit the patient. `source` is the table row's."""

    type: str
    severity: str
    details: str
    recommendation: str
    source: str

    def box(self) -> str:
        """Write the warning that goes above the reply."""
        return str(CODES["box"].format_map(self._asdict()))


@dataclass(frozen=True, slots=True)
class ScrubResult:
    """The text to show, and everything that was changed, flagged or left unchecked."""

    status: Status
    text: str
    modifications: tuple[Modification, ...]
    contraindications: tuple[Contraindication, ...]
    unchecked: tuple[str, ...]
    warnings: tuple[str, ...]
    edited: bool
    rules_hash: str

    @property
    def complete(self) -> bool:
        """Whether every patient factor was given, every name known, and every conflict clear."""
        return not self.unchecked

    def __bool__(self) -> bool:
        """Be false when flagged or blocked, so that `if result:` cannot let either through."""
        return self.status in ("passed", "modified")

    def to_dict(self) -> ScrubData:
        """Give the result as plain data, ready for JSON."""
        return {
            "status": self.status,
            "text": self.text,
            "modifications": [cast("EditData", edit._asdict()) for edit in self.modifications],
            "contraindications": [
                cast("ContraindicationData", flag._asdict()) for flag in self.contraindications
            ],
            "unchecked": list(self.unchecked),
            "complete": self.complete,
            "warnings": list(self.warnings),
            "edited": self.edited,
            "rules_hash": self.rules_hash,
        }

    def report(self) -> str:
        """Write the audit report for people."""
        from stipule.clinical.report import report

        return report(self)
