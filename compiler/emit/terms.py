"""Lay a mode's lists of terms out as rows of its program, grouped by the signal that finds them."""

from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

from stipule.compiler.ir import Terms
from stipule.compiler.patterns.signals import Anchors, Form, forms_of

_LAYOUTS_KEPT = 8


class Layout(NamedTuple):
    """Rows for the tables `signal` and `term`, the signals' expressions, and the terms' text."""

    signals: list[tuple[int, ...]]
    terms: list[tuple[int, ...]]
    expressions: dict[int, str]
    text: str


class Layouts:
    """Serves all the modes of a bundle, since they often have the same terms, or nearly so."""

    def __init__(self) -> None:
        self._forms_of = cache(forms_of)
        self.of = lru_cache(_LAYOUTS_KEPT)(self._lay_out)

    def _lay_out(self, lists: tuple[tuple[int, Terms], ...], row: int, code: int) -> Layout:
        """Lay lists out by their matchers' indexes, from a row of `term` and one of `code` on."""
        forms = [
            (form, index, tag)
            for index, terms in lists
            for tag, entry in enumerate(terms.entries)
            for form in self._forms_of(*entry, entry in terms.exact)
        ]
        anchors = Anchors(form for form, _, _ in forms)
        by_signal: dict[tuple[str, str], list[tuple[Form, int, int, int]]] = defaultdict(list)
        for form, index, tag in forms:
            word, end, expression = anchors.choose(form)
            by_signal[expression, "" if expression else word].append((form, end, index, tag))
        signals: list[tuple[int, ...]] = []
        rows: list[tuple[int, ...]] = []
        texts = []
        for (_, word), sharers in by_signal.items():
            signals.append((False, row + len(rows), len(sharers), False, False, len(word)))
            for form, end, index, tag in sharers:
                rows.append((code, len(form.spelling), end, index, tag, form.stem, form.exact))
                texts.append(form.spelling)
                code += len(form.spelling)
        expressions = {at: text for at, (text, _) in enumerate(by_signal) if text}
        return Layout(signals, rows, expressions, "".join(texts))
