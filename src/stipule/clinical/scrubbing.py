"""Run the gate's steps in order, and apply their edits."""

import os
from collections.abc import Mapping, Sequence

from stipule.clinical.audit_log import append_record
from stipule.clinical.boxes import end_of_boxes
from stipule.clinical.codes import BLOCK, BOX
from stipule.clinical.contraindications import find_contraindications
from stipule.clinical.evidence import NO_EVIDENCE, Record, add_qualifiers, checked_evidence
from stipule.clinical.factors import add_stated_factors, listed_factors
from stipule.clinical.figures import add_intervals
from stipule.clinical.mentions import read_mentions
from stipule.clinical.patient import checked_patient
from stipule.clinical.result import Contraindication, Modification, ScrubResult, Status
from stipule.clinical.scan import replacements
from stipule.clinical.tables import Tables, builtin_tables
from stipule.io.files import StrPath
from stipule.runtime.errors import wrong_type
from stipule.runtime.repair.edits import Edit, apply_edits
from stipule.runtime.scan import Scan, Span


def scrub(
    text: str,
    *,
    patient: Mapping[str, object] | None = None,
    evidence: Sequence[Mapping[str, object]] | None = None,
    edit: bool = True,
    tables: Tables | None = None,
    audit_log: StrPath | None = None,
) -> ScrubResult:
    """Soften absolute claims, flag contraindications, and add the evidence that exists.

    `patient` may have `age_years`, `pregnant`, `conditions`, `medications` and `allergies`.
    `evidence` lists records with a `subject`, a `level` and optional counts. With `edit=False`
    the text comes back as it was. If `audit_log` cannot be written, the call fails.
    """
    if not isinstance(text, str):
        raise wrong_type("text", "a string", text)
    if not isinstance(edit, bool):
        raise wrong_type("edit", "true or false", edit)
    if not isinstance(tables, Tables | None):
        raise wrong_type("tables", "the result of `load_tables`", tables)
    if audit_log is not None and not isinstance(audit_log, str | os.PathLike):
        raise wrong_type("audit_log", "a path", audit_log)
    tables = tables or builtin_tables()
    given, records = checked_patient(patient), checked_evidence(evidence, tables)
    factors = listed_factors(given, tables)
    offset = end_of_boxes(text, tables)
    mode = tables.engine.mode("clinical-gate")
    with mode.scan(text[offset:]) as scan:
        add_stated_factors(factors, given, scan, tables)
        advice = read_mentions(scan, tables, factors)
        edits = _wording_edits(scan, replacements(mode, scan), records, tables, factors.warnings)
    flags, blocked = find_contraindications(advice, factors, tables)
    if offset:
        edits = [e._replace(start=e.start + offset, end=e.end + offset) for e in edits]
    edits = _with_boxes(text, offset, edits, flags, blocked)
    result = ScrubResult(
        status=_status(blocked, bool(flags), bool(edits), edit),
        text=apply_edits(text, edits) if edit else text,
        modifications=tuple([Modification(*edit[2:], *edit[:2]) for edit in edits]),
        contraindications=tuple(flags),
        unchecked=tuple(dict.fromkeys(factors.unchecked)),
        warnings=tuple(dict.fromkeys(factors.warnings)),
        edited=edit,
        rules_hash=tables.rules_hash,
    )
    if audit_log is not None:
        append_record(audit_log, text, result)
    return result


def _status(blocked: bool, flagged: bool, has_edits: bool, applied: bool) -> Status:
    if blocked:
        return "blocked"
    if flagged or (has_edits and not applied):
        return "flagged"
    return "modified" if has_edits else "passed"


def _wording_edits(
    scan: Scan, softened: list[Edit], records: list[Record], tables: Tables, warnings: list[str]
) -> list[Edit]:
    qualifiers, covered = add_qualifiers(scan, records, tables, warnings)
    if softened:
        warnings += _unbacked(scan, softened, covered)
    shares = [share for _, record in covered for share in record.shares]
    edits = softened + add_intervals(scan, shares, warnings) + qualifiers
    return sorted(edits, key=lambda edit: (edit.start, edit.end))


def _unbacked(scan: Scan, softened: list[Edit], covered: list[tuple[Span, Record]]) -> list[str]:
    """Warn of each replacement that speaks of evidence or efficacy with no record behind it."""
    vouching = scan.starts("vouching")
    backed = [statement for statement, record in covered if record.level != NO_EVIDENCE]
    return [
        f'"{edit.after}" at position {edit.start} only softens the wording; '
        "no evidence record backs the claim."
        for edit in softened
        if not vouching.isdisjoint(range(edit.start, edit.end))
        and not any(statement.start <= edit.start < statement.end for statement in backed)
    ]


def _with_boxes(
    text: str, offset: int, edits: list[Edit], flags: list[Contraindication], blocked: bool
) -> list[Edit]:
    if not flags:
        return edits
    newline = "\r\n" if "\r\n" in text else "\n"
    boxes, gap = [flag.box().replace("\n", newline) for flag in flags], newline * 2
    if blocked:
        return [Edit(0, len(text), BLOCK, text, gap.join(boxes))]
    shown = text[:offset]
    return [Edit(0, 0, BOX, "", box + gap) for box in boxes if box not in shown] + edits
