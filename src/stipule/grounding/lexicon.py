"""Words: how text splits into them, and what the tables in rules/grounding say of each."""

import re
import threading
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files

import Stemmer

from stipule.io.files import read_text
from stipule.io.tables import read_table

WORD = re.compile(r"(?:[A-Z]\.){2,}|\w[\w\u00ad\u200b-\u200d]*(?:['\u2019]\w+)?")

_PLAIN = str.maketrans({"\u2019": "'"} | dict.fromkeys("\u00ad\u200b\u200c\u200d\ufeff*_"))
_NEGATIVE_PREFIXES = ("un", "non", "dis", "in", "im")
_REMEMBERED_WORDS = 100_000


def data_file(name: str) -> str:
    """Read one of the files in rules/grounding."""
    return read_text(_path(name))


def _path(name: str) -> str:
    return str(files("stipule.rules").joinpath("grounding").joinpath(name))


@cache
def table(name: str) -> dict[str, dict[str, str]]:
    """Index a table's rows by each of their spellings."""
    rows = read_table(_path(name), ["spellings"])
    return {spelling: row.cells for row in rows for spelling in row.cells["spellings"].split(";")}


@lru_cache(maxsize=_REMEMBERED_WORDS)
def plain(text: str) -> str:
    """Reduce a word or term to the spelling that the tables use."""
    if text.isascii() and text.isalnum():
        return text.lower()
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).lower().split())


@lru_cache(maxsize=_REMEMBERED_WORDS)
def bare(word: str) -> str:
    """Reduce a word further, so that `Café's` equals `cafe` and `U.K.` equals `UK`."""
    word = plain(word).removesuffix("'s").replace(".", "")
    if word.isascii():
        return word
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _word_list(name: str) -> list[str]:
    lines = data_file(name).splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]


class Lexicon(dict[str, str]):
    """Maps a word to its key, which its inflections and synonyms share.

    A word that states no fact has the empty key.
    """

    def __init__(self) -> None:
        self._stemmer = Stemmer.Stemmer("english")
        self._stemmer_lock = threading.Lock()
        self.function_words = frozenset(_word_list("function-words.txt"))
        self._keys = dict.fromkeys(map(self.stem, _word_list("framing-words.txt")), "")
        for row in read_table(_path("synonyms.csv"), ["words"]):
            stems = [self.stem(word) for word in row.cells["words"].split(";")]
            self._keys = dict.fromkeys(stems, stems[0]) | self._keys
        self._contrasts: defaultdict[str, set[str]] = defaultdict(set)
        for row in read_table(_path("contrasts.csv"), ["words"]):
            keys = {self[word] for word in row.cells["words"].split(";")} - {""}
            for key in keys:
                self._contrasts[key] |= keys - {key}
        #: The kind of value that a word speaks of: money for "cost".
        self.dimensions = {
            self[word]: row.cells["dimension"]
            for row in read_table(_path("dimensions.csv"), ["dimension", "words"])
            for word in row.cells["words"].split(";")
        }

    def __missing__(self, word: str) -> str:
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        stem = "" if bare(word) in self.function_words else self.stem(word)
        key = self[word] = self._keys.get(stem, stem)
        return key

    def stem(self, word: str) -> str:
        """Strip a word's inflection."""
        with self._stemmer_lock:
            return str(self._stemmer.stemWord(bare(word)))

    def is_common(self, word: str) -> bool:
        """Whether the tables know the word, so that a capital alone does not make it a name."""
        return not self[word] or self.stem(word) in self._keys or self[word] in self._contrasts

    def contrasts(self, key: str) -> set[str]:
        """Return the keys that exclude this one: opposites, other colours, other weekdays."""
        return self._contrasts.get(key, set())

    @staticmethod
    def with_negative_prefix(key: str) -> list[str]:
        """Return the keys that a prefix would make of this one: `unavailable` of `available`."""
        return [prefix + key for prefix in _NEGATIVE_PREFIXES] if len(key) > 3 else []

    def denied_by_prefix(self, word: str) -> str:
        """Return the key of `available` for `unavailable`, or the empty key."""
        word = bare(word)
        for prefix in _NEGATIVE_PREFIXES:
            if word.startswith(prefix) and len(word) > len(prefix) + 3:
                return self[word[len(prefix) :]]
        return ""


@cache
def lexicon() -> Lexicon:
    """Load the word tables, once."""
    return Lexicon()
