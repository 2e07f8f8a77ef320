"""Does a claim name what the evidence names, and say it of the same thing?"""

from itertools import product

from stipule.grounding.claims import SURE, UNSURE, Trace
from stipule.grounding.reading.document import Phrase, Sentence
from stipule.grounding.reading.lexicon import keys_of, measure_words
from stipule.grounding.reading.values import INTERVAL


def check_names(trace: Trace) -> None:
    """Check a claim's drugs, names, quotations and lists, and whom its words belong to."""
    drugs = trace.sentence.page.drugs & trace.words.keys()
    for drug in sorted(drugs & trace.new.keys()):
        trace.report("new_name", SURE, None, trace.new[drug])
    for quote in trace.sentence.texts("quotation"):
        if not any(" ".join(keys_of(quote)) in " ".join(s.sequence) for s in trace.near):
            trace.report("misquoted", UNSURE, None, quote)
    for phrase in trace.phrases if drugs or len(trace.evidence.topics) > 1 else ():
        _check_owner(phrase, drugs, trace)
    most_missing = max(1, len(trace.words) / 3)
    if trace.near and len(trace.words.keys() - trace.near[0].context) <= most_missing:
        _check_substitute(trace.near[0], drugs, trace)
        _check_list(trace.near[0], trace)


def _check_owner(phrase: Phrase, drugs: set[str], trace: Trace) -> None:
    """Find what the evidence says only of another drug, or of another thing that it describes."""
    evidence, subject = trace.evidence, phrase.subject
    amounts = [value for value in phrase.values if value.unit.base and value.unit is not INTERVAL]
    stating = [s for v, s in evidence.values.items() if amounts[0].equals(v)] if amounts else []
    if drugs and stating and amounts[0].dimension == "mass":
        is_foreign = all(s.context & evidence.drugs and not s.context & drugs for s in stating)
        if is_foreign and drugs & (phrase.keys | subject):
            trace.report("other_owner", SURE, stating[0])
        return
    owners = [topic for topic in evidence.topics if subject <= topic or topic <= subject]
    if not subject or len(owners) != 1:
        return
    keys = phrase.words.keys() - subject - measure_words() - trace.new.keys()
    others = evidence.topics.difference(owners)
    groups = [stating] if amounts else [evidence.index.get(key, []) for key in sorted(keys)]
    foreign = [
        group[0]
        for group in filter(None, groups)
        if all(each.subject in others and not subject <= each.context for each in group)
        and trace.sentence.keys.isdisjoint(group[0].subject - owners[0])
    ]
    if foreign:
        # A subject that is carried over from an earlier sentence may be the wrong one.
        share, is_named = len(foreign) / len(groups), subject <= trace.sentence.keys
        is_sure = share == 1 and is_named and keys <= foreign[0].keys and not phrase.clause
        strength = SURE if is_sure else share * (0.9 if is_named else UNSURE)
        trace.report("other_owner", strength, foreign[0])


def _check_substitute(source: Sentence, drugs: set[str], trace: Trace) -> None:
    """Find a name that stands where the evidence has another."""
    known = source.context - drugs | source.keys
    names = {key: phrase.words[key] for phrase in trace.phrases for key in phrase.names - known}
    if not names:
        return
    stated = {key: p.words[key] for p in source.phrases for key in p.names - trace.sentence.keys}
    ours, theirs = ["", *trace.sentence.sequence, ""], ["", *source.sequence, ""]
    strange = [at for at, key in enumerate(ours) if key in names]
    for at, there in product(strange, [at for at, key in enumerate(theirs) if key in stated]):
        word, other = names[ours[at]], stated[theirs[there]]
        sides = sum(ours[at + side] == theirs[there + side] != "" for side in (-1, 1))
        # "CA" for "California", or "Korean" for "Korea".
        is_variant = word.isalpha() and (other.isupper() != word.isupper() or other[:2] == word[:2])
        if sides and not is_variant:
            is_new = ours[at] in trace.new and (sides == 2 or not word.isalpha())
            strength = SURE if is_new or ours[at] in drugs else UNSURE
            trace.report("other_name", strength, source, word, other)


def _check_list(source: Sentence, trace: Trace) -> None:
    """Find a new item in a list that is otherwise the evidence's own, whole."""
    items = [p for p in trace.phrases if p.opener == "link" and p.words and not p.values]
    added = [item for item in items if trace.new.keys() & item.keys and len(item.words) < 3]
    if len(items) > 1 and len(added) == 1 and trace.words.keys() - source.context <= added[0].keys:
        listed = [p.words for p in source.phrases if p.opener == "link" and p.words]
        if listed and all(words.keys() <= trace.sentence.keys for words in listed):
            trace.report("added_item", SURE, source, " ".join(added[0].words.values()))
