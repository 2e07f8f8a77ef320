"""A cited passage must exist, and bear the claim out."""

import re
from collections.abc import Iterator

from stipule.grounding.claims import SURE, Trace

_DIGITS = re.compile(r"\d+")


def check_citations(trace: Trace) -> None:
    """Find a citation of a missing passage, or a claim that only another passage makes."""
    cited, sources = set(_cited(trace)), trace.evidence.sources
    if cited and trace.near and (at := (best := trace.near[0]).page.source) not in cited:
        there = [sentence.context for place in cited for sentence in sources[place].sentences]
        claimed = trace.words.keys() | {value.key for value in trace.values}
        elsewhere = (claimed & best.context).difference(*there)
        if 2 * len(elsewhere) >= len(claimed) or not elsewhere <= trace.words.keys():
            trace.report("other_passage", SURE, best, trace.evidence.passages[at].id or at + 1)


def _cited(trace: Trace) -> Iterator[int]:
    """Give the positions of the passages that a claim cites, and report those that are missing."""
    passages = trace.evidence.passages
    places = {str(at + 1): at for at, each in enumerate(passages) if not str(each.id).isdecimal()}
    places |= {each.id: at for at, each in enumerate(passages) if each.id}
    # Brackets cite only what looks like one of the passages' names: `[doc_6]` beside `doc_1`.
    forms = {_DIGITS.sub("0", name) for name in places}
    fact_ids = trace.sentence.texts("fact_id") if any(each.id for each in passages) else []
    for mark in trace.sentence.texts("cited"):
        names = [name.strip() for name in mark[1:-1].split(",")]
        if mark in trace.sentence.texts("numbered") and not places.keys() >= set(names):
            names = _DIGITS.findall(mark)
        found = [places[name] for name in names if name in places]
        yield from found
        yield from range(found[0], found[-1]) if found and re.search(r"\d[-–]\d", mark) else ()
        for name in (name for name in names if name not in places):
            is_name = _DIGITS.sub("0", name) in forms or name in fact_ids
            if is_name and not any(mark in each.text for each in passages):
                trace.report("no_passage", SURE, None, name)
