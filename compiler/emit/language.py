"""Put `rules/language/` into a program: the word lists, and an automaton for fact ids."""

from collections.abc import Iterator
from functools import cache

from stipule.compiler.emit.tables import Tables
from stipule.compiler.patterns.regex import Chain, Chars, Choice, Regex, Repeat, parse_regex
from stipule.compiler.patterns.signals import ascii_members
from stipule.compiler.problems import mistake
from stipule.compiler.reading import declarations
from stipule.runtime.program import LONGEST_LISTED_WORD, WORD_LISTS

_COMPLETE = 0x80
# What is still to be matched, in order.
_Rest = tuple[Regex, ...]


def add_language(tables: Tables) -> None:
    """Fill the tables `listed_word` and `id_step`."""
    words, tables.id_steps = _language()
    for word, kind in words:
        tables.add("listed_word", tables.add_string(word), kind)


@cache
def _language() -> tuple[list[tuple[str, int]], bytes]:
    declared = declarations("english")
    listed = [(w, kind) for kind, name in enumerate(WORD_LISTS) for w in declared[name].children]
    for word, _ in listed:
        if len(word.name.encode()) > LONGEST_LISTED_WORD:
            raise mistake(word.place, f"a listed word has at most {LONGEST_LISTED_WORD} bytes")
    syntax = parse_regex(declared["fact_id_syntax"].tokens[1].place)
    return [(word.name, kind) for word, kind in listed], _steps(syntax)


def _steps(syntax: Regex) -> bytes:
    """Build a deterministic automaton. A state is the set of ways in which a match can go on."""
    states, steps = [frozenset[_Rest](), frozenset(_ways((syntax,)))], bytearray()
    for state in states:
        takes = [
            (ascii_members(w[0].ranges), w[1:]) for w in state if w and isinstance(w[0], Chars)
        ]
        for code in range(128):
            after = frozenset(way for codes, rest in takes if code in codes for way in _ways(rest))
            if after not in states:
                states.append(after)
            steps.append(states.index(after) | _COMPLETE * (() in after))
    return bytes(steps)


def _ways(rest: _Rest) -> Iterator[_Rest]:
    """Unfold what is left until it starts with one character, or is empty."""
    head = rest[0] if rest else None
    if isinstance(head, Chain):
        yield from _ways((*head.items, *rest[1:]))
    elif isinstance(head, Choice):
        yield from (way for item in head.items for way in _ways((item, *rest[1:])))
    elif isinstance(head, Repeat):
        again = Repeat(head.item, max(head.least - 1, 0), head.most and head.most - 1)
        yield from () if head.least else _ways(rest[1:])
        yield from () if head.most == 0 else _ways((head.item, again, *rest[1:]))
    else:
        yield rest
