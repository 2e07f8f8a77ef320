"""What rules/grounding says of a text: the engine's spans, and a key for each word."""

import os
import re
import threading
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import TypeVar

import Stemmer

from stipule.engines import builtin_engine
from stipule.io.files import read_text
from stipule.io.tables import read_table
from stipule.runtime.builtin import RULES_FOLDER
from stipule.runtime.scan import Span

Spans = Mapping[str, Sequence[Span]]
FOLDER = os.path.join(RULES_FOLDER, "grounding", "")
WORD = re.compile(
    r"(?:[Nn]on-|[A-Za-z]{2}-(?=[A-Za-z]{2}\b))?\w(?:(?:\.[A-Za-z]\b)+|[\w\u00ad\u200b-\u200d]*(?:['\u2019]\w+)?)"
)

_T = TypeVar("_T")
_PLAIN = str.maketrans({"\u2019": "'"} | dict.fromkeys("\u00ad\u200b\u200c\u200d\ufeff*_"))
_JOINED = str.maketrans("", "", ".-")
# A stemmer for each thread needs no lock, which a fork could copy while it is held.
_local = threading.local()


def scan(text: str, mode: str) -> Spans:
    """Return the spans that the mode `grounding-MODE` exposes."""
    # Inline code is a claim like any other, and a stray backtick must not hide a stretch of text.
    text = "```".join(part.replace("`", "'") for part in text.split("```"))
    with builtin_engine("grounding").mode(f"grounding-{mode}").scan(text) as found:
        return {name: found.spans(name) for name in found.spec.exposed}


def within(spans: Sequence[Span], start: int, end: int) -> Sequence[Span]:
    """Pick the spans that start in a stretch of the text."""
    return spans and spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]


@cache
def table(name: str) -> dict[str, dict[str, str]]:
    """Index a table's rows by each of their spellings."""
    rows = read_table(f"{FOLDER}{name}.csv", ["spellings"])
    return {spelling: row.cells for row in rows for spelling in row.cells["spellings"].split(";")}


@lru_cache(maxsize=10_000)
def plain(text: str) -> str:
    """Reduce a word or term to the spelling that the tables use."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).lower().split())


def _stem(word: str) -> str:
    """Strip a word's inflection and accents, so that `Café's` is `cafe` and `U.K.` is `UK`."""
    if not (word.isascii() and word.isalnum()):
        letters = unicodedata.normalize("NFD", plain(word).removesuffix("'s").translate(_JOINED))
        word = "".join(letter for letter in letters if not unicodedata.combining(letter))
    _local.stemmer = stemmer = getattr(_local, "stemmer", None) or Stemmer.Stemmer("english", 0)
    return str(stemmer.stemWord(word.lower()))


@cache
def _listed(name: str) -> frozenset[str]:
    lines = read_text(f"{FOLDER}{name}.txt").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


@cache
def _shared_keys() -> dict[str, str]:
    rows = reversed(read_table(f"{FOLDER}synonyms.csv", ["words"]))
    groups = [list(map(_stem, row.cells["words"].split(";"))) for row in rows]
    framing = dict.fromkeys(map(_stem, _listed("framing-words")), "")
    return {stem: stems[0] for stems in groups for stem in stems} | framing


@lru_cache(maxsize=100_000)
def key_of(word: str) -> str:
    """Give the key that a word shares with its inflections and synonyms. Grammar has none."""
    bare = word.lower() if word.isascii() else plain(word)
    is_grammar = not _listed("function-words").isdisjoint([bare, bare.strip("_").partition("'")[0]])
    stem = "" if is_grammar else _stem(word)
    return _shared_keys().get(stem, stem)


class _Memo(dict[str, _T]):
    """A function's results. Looking a token up here takes half the time of an `lru_cache`."""

    def __init__(self, function: Callable[[str], _T]) -> None:
        self._function = function

    def __missing__(self, token: str) -> _T:
        if len(self) > 100_000:
            self.clear()
        self[token] = result = self._function(token)
        return result


_words_in = _Memo(
    lambda token: tuple((k, w) for w in WORD.findall(token) if (k := key_of(w)))
).__getitem__
_keys_in = _Memo(lambda token: tuple(key for key, _ in _words_in(token))).__getitem__


def words_of(text: str) -> Iterator[tuple[str, str]]:
    """Give each word that has a key, after that key. Splitting first is faster than a search."""
    return chain.from_iterable(map(_words_in, text.split()))


def keys_of(text: str) -> list[str]:
    """List the keys of a text's words, in order."""
    return list(chain.from_iterable(map(_keys_in, text.split())))


def meaning(term: str) -> str:
    """Give the key of a term of several words: that of its meaning, or of its last word."""
    row = table("wordings").get(plain(term))
    return key_of(row["meaning"] if row else term.split()[-1]) or plain(term)


@cache
def _contrasts() -> list[set[str]]:
    rows = read_table(f"{FOLDER}contrasts.csv", ["words"])
    return [set(keys_of(row.cells["words"])) for row in rows]


def _opposites(key: str) -> list[str]:
    """Give the keys that exclude a key: its opposites, the other colours, "un-" and itself."""
    found = {other for group in _contrasts() if key in group for other in group}
    for prefix in _listed("negative-prefixes") if len(key) > 3 else ():
        found.add(key.removeprefix(prefix) if len(key) > len(prefix) + 3 else key)
        found.add(prefix + key)
    return sorted(found - {key})


opposites_of = _Memo(_opposites).__getitem__


@cache
def measure_words(dimension: str = "") -> set[str]:
    """Give the keys that speak of one kind of value, as "cost" does of money, or of any kind."""
    rows = table("dimensions").items()
    return {key_of(word) for word, row in rows if dimension in ("", row["dimension"])}
