"""What the gate returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

SEVERITIES = ("CRITICAL", "HIGH", "MODERATE")
DRUG, DISEASE, AGE, PREGNANCY, ALLERGY = TYPES = (
    "DRUG-DRUG",
    "DRUG-DISEASE",
    "DRUG-AGE",
    "DRUG-PREGNANCY",
    "DRUG-ALLERGY",
)
BOX_TITLE = "⚠️ CONTRAINDICATION DETECTED"
# The codes of the edits that the gate makes itself. The others are rules' codes.
BOX, BLOCK, QUALIFIER, INTERVAL = (
    "CONTRAINDICATION_BOX",
    "BLOCKED",
    "EVIDENCE_QUALIFIER",
    "CONFIDENCE_INTERVAL",
)


class Modification(NamedTuple):
    """One edit. `start` and `end` count code points in the text as it was given."""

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
        return (
            f"{BOX_TITLE}\nType: {self.type}\nSeverity: {self.severity}\n"
            f"Details: {self.details}\nRecommendation: {self.recommendation}"
        )


@dataclass(frozen=True, slots=True)
class ScrubResult:
    """The text to show, and everything that was changed, flagged or left unchecked."""

    status: str
    text: str
    modifications: tuple[Modification, ...]
    contraindications: tuple[Contraindication, ...]
    unchecked: tuple[str, ...]
    warnings: tuple[str, ...]
    edited: bool
    rules_hash: str

    @property
    def complete(self) -> bool:
        """Whether every patient factor was given, and every name was known."""
        return not self.unchecked

    def __bool__(self) -> bool:
        """Be false when flagged or blocked, so that `if result:` cannot let either through."""
        return self.status in ("passed", "modified")

    def to_dict(self) -> dict[str, Any]:
        """Give the result as plain data, ready for JSON."""
        return {
            "status": self.status,
            "text": self.text,
            "modifications": [edit._asdict() for edit in self.modifications],
            "contraindications": [flag._asdict() for flag in self.contraindications],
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
