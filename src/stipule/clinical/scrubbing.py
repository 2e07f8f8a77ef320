"""Run the gate's steps in order, and apply their edits."""

import os
from collections.abc import Mapping, Sequence

from stipule.clinical.audit_log import append_record
from stipule.clinical.boxes import end_of_boxes
from stipule.clinical.codes import BLOCK, BOX, SEVERITIES
from stipule.clinical.contraindications import could_conflict, find_contraindications
from stipule.clinical.doses import could_exceed, find_excessive_doses
from stipule.clinical.evidence import NO_EVIDENCE, Record, add_qualifiers, checked_evidence
from stipule.clinical.factors import Factors, listed_factors
from stipule.clinical.fhir import read_patient
from stipule.clinical.figures import add_intervals
from stipule.clinical.reading.layout import Outline, smoothed
from stipule.clinical.reading.mentions import read_mentions, unknown_names
from stipule.clinical.reading.scan import ReplyScan, last_from
from stipule.clinical.reading.stated import add_stated_factors, could_state
from stipule.clinical.result import Contraindication, Modification, ScrubResult, Status
from stipule.clinical.softening import replacements
from stipule.clinical.tables import Tables, builtin_tables
from stipule.clinical.tables.lookup import Lookup
from stipule.io.files import StrPath
from stipule.runtime.errors import wrong_type
from stipule.runtime.repair.edits import Edit, apply_edits
from stipule.runtime.repair.json_strings import as_prose, is_json
from stipule.runtime.scan import Span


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

    `patient` may have `age_years`, `pregnant`, `conditions`, `medications`, `allergies`,
    `weight_kg` and `egfr`, or be a FHIR R4 Bundle.
    `evidence` lists records with a `subject`, a `level` and optional counts. With `edit=False`
    the text comes back as it was. If `audit_log` cannot be written, the call fails.
    """
    if not isinstance(text, str):
        raise wrong_type("text", "a string", text)
    if not isinstance(edit, bool):
        raise wrong_type("edit", "true or false", edit)
    if tables is not None and not isinstance(tables, Tables):
        raise wrong_type("tables", "the result of `load_tables`", tables)
    if audit_log is not None and not isinstance(audit_log, str | os.PathLike):
        raise wrong_type("audit_log", "a path", audit_log)
    lookup = (tables or builtin_tables()).lookup
    factors = listed_factors(*read_patient(patient), lookup)
    records = checked_evidence(evidence, lookup)
    with ReplyScan(text[end_of_boxes(text, lookup) :], lookup.modes) as scan:
        if records or _is_notable(scan, factors):
            result = _review(text, scan, factors.copy(), records, lookup, edit)
        else:
            unchecked = tuple(dict.fromkeys(factors.unchecked))
            result = ScrubResult("passed", text, (), (), unchecked, (), edit, lookup.rules_hash)
    if audit_log is not None:
        append_record(audit_log, text, result)
    return result


def _is_notable(scan: ReplyScan, factors: Factors) -> bool:
    """Whether any step could find something. For most replies, none could."""
    if scan["notable"] or (factors.record.conditions is None and scan["condition_name"]):
        return True
    # The strings of JSON are read a second way, which may show what this one does not.
    return '"' in scan.text and is_json(scan.text)


def _review(
    text: str, scan: ReplyScan, factors: Factors, records: list[Record], tables: Lookup, edit: bool
) -> ScrubResult:
    """Run every step. `scan` has the text without the boxes of an earlier pass."""
    offset = len(text) - len(scan.text)
    if (smooth := smoothed(scan)) == scan.text:
        flags, blocked = _check_drugs(scan, factors, tables)
    else:
        with ReplyScan(smooth, tables.modes) as second:
            flags, blocked = _check_drugs(second, factors, tables)
    # A qualifier would turn an unclear mention into advice.
    records = [r for r in records if tables.drugs.find(r.subject) not in factors.in_doubt]
    if is_json(scan.text):
        # Drugs are read across a record's values, but a promise stands in one of them.
        with ReplyScan(as_prose(scan.text), tables.modes) as prose:
            edits = _wording_edits(prose, records, tables, factors.warnings, offset)
        edits = [edit for edit in edits if _fits_a_string(scan.text, edit)]
    else:
        edits = _wording_edits(scan, records, tables, factors.warnings, offset)
    if offset:
        edits = [e._replace(start=e.start + offset, end=e.end + offset) for e in edits]
    edits = _with_boxes(text, offset, edits, flags, blocked)
    return ScrubResult(
        status=_status(blocked, bool(flags), bool(edits), edit),
        text=apply_edits(text, edits) if edit else text,
        modifications=tuple([Modification(*edit[2:], *edit[:2]) for edit in edits]),
        contraindications=tuple(flags),
        unchecked=tuple(dict.fromkeys(factors.unchecked)),
        warnings=tuple(dict.fromkeys(factors.warnings)),
        edited=edit,
        rules_hash=tables.rules_hash,
    )


def _check_drugs(
    scan: ReplyScan, factors: Factors, tables: Lookup
) -> tuple[list[Contraindication], bool]:
    if scan["no_allergies"]:
        factors.note_given("allergies")
    factors.unchecked += [f"unknown name with a dose: {n}" for _, n in unknown_names(scan, tables)]
    # Most replies are safe however they are read, and then the slow reading is spared.
    drugs = tables.drugs.find_all(scan.spellings("drug"))
    at_risk = bool(drugs) and (
        could_conflict(drugs, factors, tables, factors.known_conflicts)
        or could_exceed(drugs, scan, tables)
        or (factors.lists_any(drugs) and bool(scan["any_stop"]))
    )
    if not (at_risk or could_state(drugs, factors, scan, tables)):
        return [], False
    outline = Outline(scan)
    stated = add_stated_factors(factors, scan, outline, tables)
    if not (at_risk or could_conflict(drugs, factors, tables, {})):
        return [], False
    advice = read_mentions(scan, outline, tables, factors, stated)
    flags, blocked = find_contraindications(advice, factors, tables)
    flags += find_excessive_doses(advice, scan, factors, tables)
    return sorted(flags, key=lambda flag: SEVERITIES.index(flag.severity)), blocked


def _status(blocked: bool, flagged: bool, has_edits: bool, applied: bool) -> Status:
    if blocked:
        return "blocked"
    if flagged or (has_edits and not applied):
        return "flagged"
    return "modified" if has_edits else "passed"


def _wording_edits(
    scan: ReplyScan, records: list[Record], tables: Lookup, warnings: list[str], offset: int
) -> list[Edit]:
    has_absolutes = bool(scan["absolute"] and scan["asserted"])
    softened = replacements(tables.promises, scan.by(tables.promises)) if has_absolutes else []
    qualifiers, covered = add_qualifiers(scan, records, tables, warnings)
    if softened:
        warnings += _unbacked(scan, softened, covered)
    shares = [share for _, record in covered for share in record.shares]
    edits = softened + add_intervals(scan, shares, warnings) + qualifiers
    warnings += _doubtful(scan, softened, offset) if has_absolutes else []
    return sorted(edits, key=lambda edit: (edit.start, edit.end))


def _fits_a_string(text: str, edit: Edit) -> bool:
    """Tell whether an edit cuts no escape, and needs none."""
    near = text[max(0, edit.start - 5) : edit.end]
    is_whole = text[edit.start : edit.end] == edit.before and "\\u" not in near
    return is_whole and edit.after.isprintable() and not {'"', "\\"} & set(edit.after)


def _doubtful(scan: ReplyScan, softened: list[Edit], offset: int) -> list[str]:
    """Report each absolute that may be a promise, and was not edited."""
    edited = [Span(edit.start, edit.end, 0) for edit in softened]
    return [
        f'"{scan.text[start:end]}" at position {start + offset} is absolute; '
        "it was left as it is, since it may be a fact or a warning."
        for start, end, _ in scan["doubtful"]
        if not ((edit := last_from(edited, end - 1)) and start < edit.end)
    ]


def _unbacked(
    scan: ReplyScan, softened: list[Edit], covered: list[tuple[Span, Record]]
) -> list[str]:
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
