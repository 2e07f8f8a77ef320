"""The clinical gate, for `enforce`, the gateway and the audit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stipule.clinical import Tables, scrub
from stipule.enforcement.gates import Decision, Gate, Review
from stipule.io.files import StrPath
from stipule.runtime.context import Context
from stipule.runtime.repair.edits import Edit
from stipule.runtime.result import Finding

_DECISIONS: dict[str, Decision] = {"blocked": "retry", "flagged": "flag"}
_REPORTED = ("status", "contraindications", "unchecked", "complete", "warnings")


@dataclass(frozen=True)
class ClinicalGate(Gate):
    """Runs `scrub`, with the context's `patient` and `studies`."""

    name = "scrub"

    edit: bool = True
    tables: Tables | None = None
    audit_log: StrPath | None = None

    def _options(self, context: Context) -> dict[str, Any]:
        known = {"patient": context.patient, "evidence": context.studies}
        return known | {"edit": self.edit, "tables": self.tables}

    def prepare(self, context: Context) -> None:
        scrub("", **self._options(context))

    def review(self, text: str, context: Context) -> Review:
        result = scrub(text, **self._options(context), audit_log=self.audit_log)
        edits = [Edit(**modification._asdict()) for modification in result.modifications]
        severity = "error" if result.status == "blocked" else "warning"
        findings = [
            Finding(code, "warning", f'"{before}" would become "{after}"', start, end)
            for start, end, code, before, after in edits
        ]
        findings += [
            Finding(flag.type, severity, flag.details, 0, len(text))
            for flag in result.contraindications
        ]
        decision = _DECISIONS.get(result.status, "deliver")
        return Review(decision, findings, edits if self.edit else (), result)

    def feedback(self, text: str, review: Review) -> list[str]:
        return [f"{flag.details} {flag.recommendation}" for flag in review.detail.contraindications]

    def status(self, review: Review) -> str:
        return str(review.detail.status)

    def report(self, review: Review) -> Mapping[str, Any]:
        whole = review.detail.to_dict()
        return {name: whole[name] for name in _REPORTED}

    def refusal(self, review: Review) -> Mapping[str, Any]:
        return {"contraindications": self.report(review)["contraindications"]}
