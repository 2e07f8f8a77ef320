"""In a record, `false` denies and `null` says nothing."""

from stipule.grounding.claims import SURE, UNSURE, Trace
from stipule.grounding.reading.document import Phrase, Sentence
from stipule.grounding.reading.lexicon import keys_of

_AGREEING = {True: ["no"], False: ["yes"], None: ["yes", "no"]}


def check_flags(trace: Trace) -> None:
    """Compare each phrase with the fields that it names."""
    index = trace.evidence.index
    for phrase in trace.phrases:
        named = [(s, keys, s.field) for s, keys in _flags_named(phrase, trace) if s.field]
        agreed = {field.label for *_, field in named if field.answer in _AGREEING[phrase.negated]}
        for sentence, keys, field in (each for each in named if each[2].label not in agreed):
            # Running text may say otherwise, and "a lot" is no parking lot.
            in_prose = all(any(not each.is_flag for each in index.get(key, ())) for key in keys)
            is_sure = not in_prose and trace.sentence.keys.issuperset(keys_of(field.group))
            if field.answer != "unknown":
                strength = SURE if is_sure else UNSURE
                trace.report("denied_field", strength, sentence, field.label, field.answer)
            elif not agreed:
                strength = SURE if is_sure and phrase.negated else UNSURE
                trace.report("empty_field", strength, sentence, field.label)


def _flags_named(phrase: Phrase, trace: Trace) -> list[tuple[Sentence, frozenset[str]]]:
    """Of several records, take the one that the phrase names, or its sentence, or the query."""
    flags, subject = trace.evidence.flags, phrase.subject
    named = [flag for key in phrase.words for flag in flags.get(key, ()) if flag[1] <= phrase.keys]
    if named and any(subject <= topic for topic in trace.evidence.topics):
        named = [(s, keys) for s, keys in named if subject <= s.context or not s.subject]
    clues = phrase.keys, trace.sentence.context, trace.given.keys
    fits = [([len(said & s.context - keys) for said in clues], keys) for s, keys in named]
    best = {keys: fit for fit, keys in sorted(fits, key=lambda each: each[0])}
    return [flag for flag, (fit, keys) in zip(named, fits, strict=True) if fit == best[keys]]
