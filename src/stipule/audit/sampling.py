"""Draw a few masked examples from a batch, at a cost that does not grow with its replies."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from stipule.audit.cases import Case
from stipule.audit.examples import MOST_KEPT, Example, excerpt, gist, shortened
from stipule.audit.logs import Batch
from stipule.audit.masking import MaskedReply
from stipule.audit.replies import day_of

# For each code, mode and severity. A short log must give all of its variety at once, while a long
# one gathers it from batch to batch.
_FIRST_BATCHES = 2
_LOOKS_AT_FIRST, _LOOKS_LATER = 48, 1
_HEAD_OF_PATH = re.compile(r"[^.\[]*")

Samples = dict[tuple[str, ...], dict[int, Example]]


def examples_in(batch: Batch, cases: Sequence[Case]) -> Samples:
    """Give the examples of a `Tally`, from the cases that have findings."""
    most_looks = _LOOKS_AT_FIRST if batch.number < _FIRST_BATCHES else _LOOKS_LATER
    looks, seen, samples = Counter[object](), set[object](), Samples()
    for case in _spread(cases, batch.number, most_looks):
        reply, firsts = None, dict[object, int]()
        if not case.findings:
            case.read_findings()
        for index, (remark, start, end) in enumerate(case.findings):
            kind = remark.kind
            key = kind.code, case.mode.name, kind.severity
            if firsts.setdefault(kind, index) < index or looks[key] >= most_looks:
                continue
            if len(samples.setdefault(key, {})) >= MOST_KEPT:
                continue
            looks[key] += 1
            if (look := (key, remark.message, excerpt(case.text, start, end))) in seen:
                continue
            seen.add(look)
            reply = reply or MaskedReply(case.mode, case.text, case.context)
            example = _example(batch.path, case, index, reply)
            samples[key].setdefault(gist(example.excerpt), example)
    return samples


def _spread(cases: Sequence[Case], turn: int, most: int) -> Iterator[Case]:
    """Give some cases of each set of findings, from all over the batch."""
    alike: dict[object, list[Case]] = {}
    for case in cases:
        alike.setdefault((case.mode, case.kinds), []).append(case)
    for group in alike.values():
        if most == 1:
            yield group[turn % len(group)]
        else:
            firsts = {_without_digits(case.text): case for case in reversed(group)}
            distinct = sorted(firsts.values(), key=lambda case: case.line)
            step = len(distinct) // MOST_KEPT + 1
            yield from [case for first in range(step) for case in distinct[first::step]][:most]


def _without_digits(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, b"0123456789")


def _example(file: str, case: Case, index: int, reply: MaskedReply) -> Example:
    remark, start, end = case.findings[index]
    shown, path = excerpt(reply.text, start, end), ""
    if start == len(case.text) and reply.attachments:
        findings = case.result().findings
        if path := (index < len(findings) and findings[index].path) or "":
            shown = "", *_attachment(reply.attachments, path)
    return Example(
        file,
        case.line,
        "" if case.reply.id is None else shortened(reply.words(str(case.reply.id))),
        day_of(case.reply.time) or "",
        case.mode.name,
        remark.kind.severity,
        shortened(reply.words(remark.message, (start, end))),
        reply.words(path),
        *shown,
    )


def _attachment(attachments: str, path: str) -> tuple[str, str]:
    """Give the start of the block or the call that a path leads into."""
    name = _HEAD_OF_PATH.findall(path)[0]
    start = max(attachments.find(f"\n<{name}>"), attachments.find(f"\n{name}\n"), 0)
    text = attachments[start:].strip()
    return excerpt(text, 0, len(text))[1:]
