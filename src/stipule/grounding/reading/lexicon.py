"""What rules/grounding says of a text: the engine's spans, and a key for each word."""

import os
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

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

_PLAIN = str.maketrans({"\u2019": "'"} | dict.fromkeys("\u00ad\u200b\u200c\u200d\ufeff*_"))
_JOINED = str.maketrans("", "", ".-")
_remembered = lru_cache(maxsize=100_000)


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
    rows = read_table(f"{FOLDER}{name}.csv", ["spellings"], "utf-8")
    return {spelling: row.cells for row in rows for spelling in row.cells["spellings"].split(";")}


@_remembered
def plain(text: str) -> str:
    """Reduce a word or term to the spelling that the tables use."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).lower().split())


def _stem(word: str) -> str:
    """Strip a word's inflection and accents, so that `Café's` is `cafe` and `U.K.` is `UK`."""
    if not (word.isascii() and word.isalnum()):
        letters = unicodedata.normalize("NFD", plain(word).removesuffix("'s").translate(_JOINED))
        word = "".join(letter for letter in letters if not unicodedata.combining(letter))
    # A stemmer is cheap to make, and threads can't share one.
    return str(Stemmer.Stemmer("english", 0).stemWord(word.lower()))


@cache
def _listed(name: str) -> frozenset[str]:
    lines = read_text(f"{FOLDER}{name}.txt", "utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


@cache
def _shared_keys() -> dict[str, str]:
    rows = reversed(read_table(f"{FOLDER}synonyms.csv", ["words"], "utf-8"))
    groups = [list(map(_stem, row.cells["words"].split(";"))) for row in rows]
    framing = dict.fromkeys(map(_stem, _listed("framing-words")), "")
    return {stem: stems[0] for stems in groups for stem in stems} | framing


@_remembered
def key_of(word: str) -> str:
    """Give the key that a word shares with its inflections and synonyms. Grammar has none."""
    bare, grammar = word.lower() if word.isascii() else plain(word), _listed("function-words")
    if bare in grammar or bare.strip("_").partition("'")[0] in grammar:
        return ""
    return _shared_keys().get(stem := _stem(word), stem)


@_remembered
def _words_in(token: str) -> tuple[tuple[str, str], ...]:
    """Read what stands between two spaces, which is most often one word."""
    words = [token] if token.isalnum() else WORD.findall(token)
    return tuple([(key, word) for word in words if (key := key_of(word))])


def words_of(text: str) -> list[tuple[str, str]]:
    """List each word that has a key, after that key. Splitting first is faster than a search."""
    return [pair for token in text.split() for pair in _words_in(token)]


def keys_of(text: str) -> list[str]:
    """List the keys of a text's words, in order."""
    return [key for token in text.split() for key, _ in _words_in(token)]


def meaning(term: str) -> str:
    """Give the key of a term of several words: that of its meaning, or of its last word."""
    row = table("wordings").get(plain(term))
    return key_of(row["meaning"] if row else term.split()[-1]) or plain(term)


@cache
def _contrasts() -> dict[str, set[str]]:
    contrasts: dict[str, set[str]] = {}
    for row in read_table(f"{FOLDER}contrasts.csv", ["words"], "utf-8"):
        for key in (keys := keys_of(row.cells["words"])):
            contrasts.setdefault(key, set()).update(keys)
    return contrasts


@_remembered
def opposites_of(key: str) -> tuple[str, ...]:
    """Give the keys that a key excludes: its opposites, the other colours, itself less "un-"."""
    roots = [key.removeprefix(prefix) for prefix in _listed("negative-prefixes")]
    return tuple({*_contrasts().get(key, ()), *[root for root in roots if len(root) > 3]} - {key})


@cache
def measure_words(dimension: str = "") -> set[str]:
    """Give the keys that speak of one kind of value, as "cost" does of money, or of any kind."""
    rows = table("dimensions").items()
    return {key_of(word) for word, row in rows if dimension in ("", row["dimension"])}
