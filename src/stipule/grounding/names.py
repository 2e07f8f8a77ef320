"""Names: runs of capitalised words with their model numbers, such as `Norvik Air 14`."""

from collections.abc import Iterable
from typing import NamedTuple

from stipule.grounding.lexicon import WORD, bare, lexicon
from stipule.grounding.scan import Spans
from stipule.grounding.values import PLAIN_NUMBER, Value, occupied


class Name(NamedTuple):
    """A name, and where it is written."""

    start: int
    end: int
    words: tuple[str, ...]
    #: False for an acronym such as RAM, which more often names a part than a subject.
    can_own: bool

    def matches(self, other: "Name") -> bool:
        """Whether one name is the other, or short for it."""
        if self.words == other.words:
            return True
        if self.words[0] not in other.words and other.words[0] not in self.words:
            return False
        ours, theirs = set(self.words), set(other.words)
        return ours <= theirs or theirs <= ours


def any_match(ours: Iterable[Name], theirs: tuple[Name, ...]) -> bool:
    """Whether the two groups share a name."""
    for one in ours:
        for other in theirs:
            if one.matches(other):
                return True
    return False


def _opens_phrase(text: str, start: int) -> bool:
    """Whether a word here would have a capital even if it were no name."""
    before = text[max(start - 6, 0) : start].rstrip(" *_[")
    if before.endswith(("Mr.", "Ms.", "Mrs.", "Dr.")):
        return False
    return not (before[-1:].isalnum() or before.endswith(","))


def proper_words(text: str, spans: Spans) -> set[str]:
    """Collect the words that have a capital where grammar asks for none."""
    found: set[str] = set()
    function_words = lexicon().function_words
    for span in spans["name"]:
        words = text[span.start : span.end].split()
        if len(words) == 1 and words[0].lower() in function_words:
            continue
        is_introduced = text.startswith((" is a ", " is an "), span.end)
        if len(words) > 1 or is_introduced or not _opens_phrase(text, span.start):
            found.update(words[1:] if not lexicon()[words[0]] else words)
    return found


def find_names(
    text: str, spans: Spans, values: list[Value], proper: set[str]
) -> tuple[list[Name], list[Value]]:
    """Return a text's names, and the values that are not a part of one."""
    known = lexicon()
    taken = occupied(text, spans, values)
    numbers = {value.start: value for value in values}
    names: list[Name] = []
    for span in spans["name"]:
        start, end = span.start, span.end
        written = text[start:end]
        if written not in proper and written.istitle() and " " not in written:
            if written.lower() in known.function_words:
                continue
            has_model = end + 1 in numbers and _is_model_number(numbers[end + 1])
            if _opens_phrase(text, start) and (not has_model or _is_everyday(written)):
                continue
        found = [word for word in WORD.finditer(text, start, end) if not taken[word.start()]]
        continues = bool(names) and text[names[-1].end : start] in (" ", "-")
        while found and not continues and bare(found[0][0]) in known.function_words:
            if len(found[0][0]) > 1 and found[0][0].isupper():
                break
            del found[0]
        if not found:
            continue
        start, end = found[0].start(), found[-1].end()
        is_label = text[end : end + 3].lstrip("*_").startswith(":")
        if is_label and all(known.is_common(word[0]) for word in found):
            continue
        words = tuple(bare(word[0]) for word in found)
        number = numbers.get(end + 1) if text[end : end + 1] in (" ", "-") else None
        if number and _is_model_number(number):
            del numbers[number.start]
            words, end = (*words, bare(text[number.start : number.end])), number.end
        can_own = len(words) > 1 or not (found[0][0].isupper() and words[0].isalpha())
        if continues:
            first = names.pop()
            start, words, can_own = first.start, first.words + words, first.can_own or can_own
        names.append(Name(start, end, words, can_own))
    return names, list(numbers.values())


def _is_everyday(word: str) -> bool:
    return lexicon().is_common(word) or word.endswith(("ed", "ing", "ly"))


def _is_model_number(value: Value) -> bool:
    return value.unit is PLAIN_NUMBER and not value.is_year and value.end - value.start <= 4
