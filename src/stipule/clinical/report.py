"""The audit report for people."""

from stipule.clinical.codes import BLOCK, BOX, CODES, INTERVAL, QUALIFIER
from stipule.clinical.patient import not_given, unclear
from stipule.clinical.result import Modification, ScrubResult

_RULE = "═" * 63
_STATUS = {"modified": "PASSED (with modifications)"}


def report(result: ScrubResult) -> str:
    """Say what was edited, what was checked, and what could not be."""
    edits = [edit for edit in result.modifications if edit.code not in (BOX, BLOCK, INTERVAL)]
    intervals = [edit for edit in result.modifications if edit.code == INTERVAL]
    sections = {
        f"MODIFICATIONS {'APPLIED' if result.edited else 'SUGGESTED'}": [
            f"{number}. {_describe(edit)}" for number, edit in enumerate(edits, 1)
        ],
        "CONTRAINDICATIONS CHECKED": _checks(result),
        f"CONFIDENCE INTERVALS {'ADDED' if result.edited else 'SUGGESTED'}": [
            f"- {edit.after.strip(' ;')} at position {edit.start}" for edit in intervals
        ],
        "NOT CHECKED": [f"- {name}" for name in result.unchecked],
        "WARNINGS": [f"- {warning}" for warning in result.warnings],
    }
    lines = [_RULE, "LAYER 3: PRE-EXECUTION VALIDATION", _RULE, ""]
    for title, entries in sections.items():
        lines += [f"{title}:", *(entries or ["- None"]), ""]
    status = _STATUS.get(result.status, result.status.upper())
    return "\n".join([*lines, f"VALIDATION STATUS: {status}", _RULE])


def _describe(edit: Modification) -> str:
    if edit.code == QUALIFIER:
        return f'Evidence qualifier added at position {edit.start}: "{edit.after.strip()}"'
    return f'"{edit.before}" → "{edit.after}" at position {edit.start}'


def _checks(result: ScrubResult) -> list[str]:
    lines = []
    for table in CODES["tables"].values():
        found = [
            f"{flag.severity}: {flag.details}"
            for flag in result.contraindications
            if flag.type == table["type"]
        ]
        if not_given(table["needs"]) in result.unchecked:
            found.append("Patient data not provided (flagged)")
        if any(entry.startswith(unclear(table["type"], "")) for entry in result.unchecked):
            found.append("Unclear (see below)")
        lines += [f"- {table['title']}: {entry}" for entry in found or ["None detected"]]
    return lines
