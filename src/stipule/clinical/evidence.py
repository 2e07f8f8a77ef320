"""Check the caller's evidence records, and word the qualifiers that they support."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from stipule.clinical.intervals import (
    Estimate,
    newcombe,
    number_needed,
    percent,
    percent_interval,
    wilson,
)
from stipule.clinical.patient import refuse_unknown_fields
from stipule.clinical.result import INTERVAL, QUALIFIER, Modification
from stipule.clinical.scan import Scan, last_from
from stipule.clinical.tables import Tables
from stipule.runtime.errors import InputError, did_you_mean, wrong_type
from stipule.runtime.scanner import Span

MAX_COUNT = 10**10
MAX_SUBJECT_CHARACTERS = 200
NO_EVIDENCE = "none"
_PAIRS = (
    ("events", "total"),
    ("control_events", "control_total"),
    ("true_positives", "false_negatives"),
    ("true_negatives", "false_positives"),
)
_FIELDS = ("subject", "level", "outcome", *(name for pair in _PAIRS for name in pair))


class Record(NamedTuple):
    """An evidence record. `figures` words its counts, and `shares` are their proportions."""

    subject: str
    level: str
    figures: str
    shares: list[float]


def checked_evidence(evidence: object, tables: Tables) -> list[Record]:
    """Read the records, or say what is wrong with one."""
    if evidence is None:
        return []
    if not isinstance(evidence, list | tuple):
        raise wrong_type("evidence", "a list of records", evidence)
    return [_record(f"evidence[{index}]", item, tables) for index, item in enumerate(evidence)]


def _record(name: str, item: object, tables: Tables) -> Record:
    if not isinstance(item, Mapping):
        raise wrong_type(name, "an object with `subject` and `level`", item)
    refuse_unknown_fields(name, item, _FIELDS)
    subject, level = item.get("subject"), item.get("level")
    if not isinstance(subject, str) or not 0 < len(subject.strip()) <= MAX_SUBJECT_CHARACTERS:
        raise InputError(f"`{name}.subject` must name a treatment or test, in a few words")
    if not isinstance(level, str) or level.lower() not in tables._qualifiers:
        hint = did_you_mean(str(level), tables._qualifiers)
        levels = ", ".join(tables._qualifiers)
        raise InputError(f"`{name}.level` must be one of {levels}" + (hint and f"; {hint}"))
    treated, control, sensitivity, specificity = (_estimate(name, item, *pair) for pair in _PAIRS)
    outcome = item.get("outcome")
    if outcome not in (None, "benefit", "harm"):
        raise InputError(f"`{name}.outcome` must be benefit or harm")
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


def _estimate(name: str, item: Mapping[str, object], first: str, second: str) -> Estimate | None:
    if item.get(first) is None and item.get(second) is None:
        return None
    events, other = (_count(f"{name}.{field}", item.get(field)) for field in (first, second))
    total = other if second.endswith("total") else events + other
    if not 0 <= events <= total > 0:
        raise InputError(f"`{name}`: `{first}` and `{second}` give {events} of {total}")
    return wilson(events, total)


def _count(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 0 <= value <= MAX_COUNT:
        raise InputError(f"`{name}` must be a whole number from 0 to {MAX_COUNT:,}")
    return value


def add_qualifiers(
    scan: Scan, records: list[Record], tables: Tables, warnings: list[str]
) -> tuple[list[Modification], list[tuple[Span, Record]]]:
    """Follow the first statement on each subject with its qualifier.

    Also pair each record with every statement that it speaks of.
    """
    if not records:
        return [], []
    with Scan(tables._rules._mode("statements"), scan.text) as second:
        statements = second.spans("statement")
    edits: list[Modification] = []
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
        qualifier = tables._qualifiers[record.level].replace("{subject}", record.subject)
        for code, wording in (
            (QUALIFIER, qualifier),
            (INTERVAL, record.figures and f"{record.figures}."),
        ):
            if wording not in scan.text and not any(edit.after.endswith(wording) for edit in edits):
                follows = any(edit.start == end for edit in edits)
                edits.append(Modification(code, "", (" " if follows else lead) + wording, end, end))
    return edits, covered


def _places(scan: Scan, subject: str, tables: Tables) -> list[int]:
    """Find a subject under any of its names. A record on a class says nothing of one member."""
    if drug := tables._drugs.find(subject):
        spans = scan.spans("drug")
        return [
            start for start, end, _ in spans if tables._drugs.find(scan.text[start:end]) is drug
        ]
    words = r"\s+".join(map(re.escape, subject.split()))
    return [found.start() for found in re.finditer(rf"(?<!\w){words}(?!\w)", scan.text, re.I)]
