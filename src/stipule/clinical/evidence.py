"""Check the caller's evidence records, and word the qualifiers that they support."""

import re
from typing import Annotated, Literal, NamedTuple

import msgspec

from stipule.clinical.codes import INTERVAL, QUALIFIER
from stipule.clinical.intervals import (
    Estimate,
    newcombe,
    number_needed,
    percent,
    percent_interval,
    wilson,
)
from stipule.clinical.reading.scan import ReplyScan, last_from
from stipule.clinical.tables.lookup import Lookup
from stipule.io.validation import read
from stipule.runtime.errors import InputError, did_you_mean
from stipule.runtime.repair.edits import Edit
from stipule.runtime.scan import Span

MAX_COUNT = 10**10
MAX_SUBJECT_CHARACTERS = 200
NO_EVIDENCE = "none"
_PAIRS = (
    ("events", "total"),
    ("control_events", "control_total"),
    ("true_positives", "false_negatives"),
    ("true_negatives", "false_positives"),
)

_Count = Annotated[
    int, msgspec.Meta(ge=0, le=MAX_COUNT, description=f"a whole number from 0 to {MAX_COUNT:,}")
]
_SUBJECT = msgspec.Meta(
    pattern=r"\S", max_length=MAX_SUBJECT_CHARACTERS, description="a treatment or test, in short"
)


class Study(msgspec.Struct, forbid_unknown_fields=True):
    """An evidence record as the caller gives it. Counts come in pairs."""

    subject: Annotated[str, _SUBJECT]
    level: str
    outcome: Literal["benefit", "harm"] | None = None
    events: _Count | None = None
    total: _Count | None = None
    control_events: _Count | None = None
    control_total: _Count | None = None
    true_positives: _Count | None = None
    false_negatives: _Count | None = None
    true_negatives: _Count | None = None
    false_positives: _Count | None = None


Studies = Annotated[list[Study], msgspec.Meta(description="a list of records")]


class Record(NamedTuple):
    """An evidence record. `figures` words its counts, and `shares` are their proportions."""

    subject: str
    level: str
    figures: str
    shares: list[float]


def checked_evidence(evidence: object, tables: Lookup) -> list[Record]:
    """Read the records, or say what is wrong with one."""
    if evidence is None:
        return []
    studies = read(Studies, evidence, "evidence")
    return [_record(f"evidence[{index}]", item, tables) for index, item in enumerate(studies)]


def _record(name: str, item: Study, tables: Lookup) -> Record:
    subject, level, outcome = item.subject, item.level, item.outcome
    if level.lower() not in tables.qualifiers:
        hint = did_you_mean(str(level), tables.qualifiers)
        levels = ", ".join(tables.qualifiers)
        raise InputError(f"`{name}.level` must be one of {levels}" + (hint and f"; {hint}"))
    treated, control, sensitivity, specificity = (_estimate(name, item, *pair) for pair in _PAIRS)
    if control and not (treated and outcome):
        raise InputError(
            f"`{name}` has a control group, so it needs `events`, `total`, and `outcome`: "
            "whether an event is a benefit or a harm"
        )
    labelled = {
        "Event rate" if outcome == "harm" else "Efficacy": treated,
        "Sensitivity": sensitivity,
        "Specificity": specificity,
    }
    figures = [
        f"{label} {percent(e.value)}% ({percent_interval(e)})" for label, e in labelled.items() if e
    ]
    if treated and control:
        arms = (control, treated) if outcome == "harm" else (treated, control)
        figures.append(number_needed(newcombe(*arms)))
    shares = [estimate.value for estimate in (*labelled.values(), control) if estimate]
    return Record(" ".join(subject.split()), level.lower(), ", ".join(figures), shares)


def _estimate(name: str, item: Study, first: str, second: str) -> Estimate | None:
    if getattr(item, first) is None and getattr(item, second) is None:
        return None
    events, other = (read(int, getattr(item, key), f"{name}.{key}") for key in (first, second))
    total = other if second.endswith("total") else events + other
    if not 0 <= events <= total > 0:
        raise InputError(f"`{name}`: `{first}` and `{second}` give {events} of {total}")
    return wilson(events, total)


def add_qualifiers(
    scan: ReplyScan, records: list[Record], tables: Lookup, warnings: list[str]
) -> tuple[list[Edit], list[tuple[Span, Record]]]:
    """Follow the first statement on each subject with its qualifier.

    Also pair each record with every statement that it speaks of.
    """
    if not records:
        return [], []
    statements = scan["statement"]
    edits: list[Edit] = []
    covered = []
    for record in records:
        places = _places(scan, record.subject, tables)
        about = [s for at in places if (s := last_from(statements, at)) and at < s.end]
        covered += [(statement, record) for statement in about]
        if not about:
            warnings.append(
                f"The text makes no claim on {record.subject}; its record was not used."
            )
            continue
        end = about[0].end
        lead = " " if scan.text[:end].rstrip("*_\"')]”’0123456789[, ")[-1:] in ".!" else ". "
        qualifier = tables.qualifiers[record.level].replace("{subject}", record.subject)
        for code, wording in (
            (QUALIFIER, qualifier),
            (INTERVAL, record.figures and f"{record.figures}."),
        ):
            if wording not in scan.text and not any(edit.after.endswith(wording) for edit in edits):
                follows = any(edit.start == end for edit in edits)
                edits.append(Edit(end, end, code, "", (" " if follows else lead) + wording))
    return edits, covered


def _places(scan: ReplyScan, subject: str, tables: Lookup) -> list[int]:
    """Find a subject under any of its names. A record on a class says nothing of one member."""
    if drug := tables.drugs.find(subject):
        spans = scan["drug"]
        return [start for start, end, _ in spans if tables.drugs.find(scan.text[start:end]) is drug]
    words = r"\s+".join(map(re.escape, subject.split()))
    return [found.start() for found in re.finditer(rf"(?<!\w){words}(?!\w)", scan.text, re.I)]
