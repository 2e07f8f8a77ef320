"""Does a claim turn the evidence round: by a negation, an opposite, or the sides of a "than"?"""

from stipule.grounding.claims import SURE, UNSURE, Trace
from stipule.grounding.reading.document import Phrase, Sentence

#: A phrase of the evidence, its sentence, and the claim's keys of which it has the opposite.
Match = tuple[Phrase, Sentence, set[str]]


def check_polarity(trace: Trace) -> None:
    """Check each phrase against the sentences that were retrieved."""
    prose = [each for each in trace.near if not each.field or each.text.count(" ") > 5]
    unsaid = set[str]().union(*[each.keys for each in prose]) - trace.sentence.keys
    opposites = trace.evidence.opposites
    opposed = {other: key for key in trace.words for other in opposites(key) if other in unsaid}
    denials = [p.keys for each in prose if each.spans("denial") for p in each.phrases if p.negated]
    contested = set(opposed.values()).union(*denials)
    for phrase in trace.phrases:
        if phrase.negated or (phrase.negated is False and not contested.isdisjoint(phrase.keys)):
            matches = _closest(phrase, prose, opposed, trace)
            # A negation or an opposite turns it round. Both do not: "not open" is "closed".
            if matches and all(p.negated is (phrase.negated == bool(t)) for p, _, t in matches):
                _report_turned(phrase, matches[0], opposed, trace)
        if phrase.opener == "rival" and prose and not opposed:
            _check_sides(phrase, prose[0], trace)


def _closest(
    phrase: Phrase, near: list[Sentence], opposed: dict[str, str], trace: Trace
) -> list[Match]:
    """Find the evidence's phrases that say most of the same."""
    keys, matches = phrase.keys - phrase.subject or phrase.keys, dict[float, list[Match]]()
    for sentence in (each for each in near if opposed or not keys.isdisjoint(each.keys)):
        around = 0.3 * len(trace.sentence.context & sentence.context)
        around += 0.5 * len(keys & sentence.context - sentence.keys)
        for other in sentence.phrases:
            turned = keys.intersection(map(opposed.get, other.keys)) - other.keys
            if shared := len(keys & other.keys - sentence.subject) + 0.95 * len(turned):
                # Of two that share as much, the closer is about the same thing and says less else.
                closeness = 0.5 * bool(phrase.subject & other.subject) + 0.1 * (other.keys <= keys)
                score = shared + around + closeness
                matches.setdefault(score, []).append((other, sentence, turned))
    return matches[max(matches)] if matches else []


def _report_turned(phrase: Phrase, match: Match, opposed: dict[str, str], trace: Trace) -> None:
    """The fault is as strong as the two are otherwise alike."""
    (other, sentence, turned), asked = match, trace.given.keys
    denial, plain = (phrase, other) if phrase.negated else (other, phrase)
    # The words on both sides of the negation must be the ones that the other affirms.
    around = list(denial.words)[max(denial.before_denial - 1, 0) :][:2]
    if turned or (plain.keys | plain.subject).issuperset(around):
        stated = sentence.context.union(turned, asked, *trace.evidence.topics)
        ours = len(trace.words.keys() & stated) / max(len(trace.words), 1)
        theirs = len(other.keys & trace.sentence.context.union(opposed, asked)) / len(other.keys)
        size = len((phrase.keys | phrase.subject) & sentence.context | turned)
        is_sure = ours > 0.85 and (size > 2 or (size == 2 and theirs == 1))
        ours = max(ours, size > 1 and len(phrase.keys & stated) / len(phrase.keys))
        trace.report("negation", SURE if is_sure else 0.9 * ours * theirs, sentence)


def _check_sides(rival: Phrase, source: Sentence, trace: Trace) -> None:
    """Find "A more than B" where the evidence has "B more than A"."""
    theirs = next((phrase for phrase in source.phrases if phrase.opener == "rival"), rival)
    ours_first, theirs_first = _before(rival, trace.sentence), _before(theirs, source)
    raised = [theirs.words[k] for k in theirs.words if k in ours_first - theirs_first - rival.keys]
    sunk = [rival.words[k] for k in rival.words if k in theirs_first - ours_first - theirs.keys]
    if raised and sunk:
        has_values = all(value.key in theirs.keys for value in rival.values)
        is_sure = has_values and len(ours_first - source.context) <= 1
        trace.report("swapped", SURE if is_sure else UNSURE, source, raised[0], sunk[0])


def _before(side: Phrase, sentence: Sentence) -> set[str]:
    earlier = [phrase.words for phrase in sentence.phrases if phrase.start < side.start]
    return set(sentence.subject).union(*earlier)
