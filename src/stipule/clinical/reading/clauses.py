"""Cut a reply into clauses, and walk each in turn."""

from stipule.clinical.reading.scan import Cue, by_sentence
from stipule.clinical.reading.verdicts import PRAISE, Stance
from stipule.clinical.reading.walk import CUES, DOSING, IN_A_LIST, VERBS, ClauseWalk, Reading
from stipule.runtime.scan import Span

# A clause with only these says nothing.
_IDLE = frozenset(("joining", "predicate", "negating", "limiting"))
# These can speak of a drug even when no pronoun would.
_REACHING_BACK = frozenset(("drug", "yes", "no", *DOSING))


def read_clauses(reading: Reading) -> None:
    """Fill `reading.mentions`."""
    scan, topics = reading.scan, reading.topics
    cues = scan.cues(CUES) + scan.cues(DOSING)
    for name in ("predicate", "subjectless"):
        cues += [(start, start, name) for start, _, _ in scan[name]]
    cues += [(end, end, "bare_verb") for _, end, _ in scan["bare_verb"]]
    cues.sort()
    question: Stance | None = None
    for sentence, own in by_sentence(cues, scan["sentence"]):
        place, forbidden = topics.place, False
        if place is None or sentence.start >= place.span.end:
            place = topics.outline.place(sentence.start)
        if place is not topics.place:
            topics.enter(place)
            if place.listed and place.titles:
                forbidden = scan.has("forbidding_title", place.titles[0])
        asked, question = question, None
        topics.begin_sentence()
        if topics.is_adrift() and _stands_alone(reading, sentence, own):
            continue
        for span, clause in _clauses(sentence, own, scan.text):
            if all(cue[2] in _IDLE for cue in clause):
                continue
            topics.follow_column(place, span)
            walk = ClauseWalk(reading, (span, sentence, clause), forbidden, asked)
            walk.run()
            if walk.asking:
                question = walk.said or PRAISE
            forbidden, asked = False, None


def _stands_alone(reading: Reading, sentence: Span, cues: list[Cue]) -> bool:
    """Whether a sentence brings in no drug, and leaves no stance for a later one to take up."""
    return (
        _REACHING_BACK.isdisjoint([cue[2] for cue in cues])
        and sentence.start not in reading.scan.starts("asking")
        and not reading.topics.outline.is_title(sentence)
    )


def _clauses(sentence: Span, cues: list[Cue], text: str) -> list[tuple[Span, list[Cue]]]:
    """Cut a sentence at each break, before each new order, and before each new subject."""
    clauses: list[tuple[Span, list[Cue]]] = []
    start = sentence.start
    own: list[Cue] = []
    for cue in cues:
        kind = cue[2]
        cut = len(own) if kind in ("breaking", "commanding") and own else None
        if kind == "predicate":
            cut = _new_subject(own, text)
        if cut is not None:
            end = own[cut][0] if cut < len(own) else cue[0]
            clauses.append((Span(start, end, 0), own[:cut]))
            start, own = end, own[cut:]
        if kind == "breaking":
            start = cue[1]
        else:
            own.append(cue)
    return [*clauses, (Span(start, sentence.end + 1, 0), own)] if own else clauses


def _new_subject(cues: list[Cue], text: str) -> int | None:
    """In "avoid A, B is safer", find where the names stop being objects."""
    first = len(cues)
    while first and cues[first - 1][2] in IN_A_LIST:
        first -= 1
    joins = [i for i in range(first, len(cues) - 1) if cues[i][2] == "joining"]
    joins = [i for i in joins if any(cue[2] == "drug" for cue in cues[i:])]
    if not first or not joins:
        return None
    marks = [i for i in joins if not text[cues[i][0]].isalpha()]
    return (marks or joins)[-1] if marks or cues[first - 1][2] in VERBS else None
