"""Read the terms of a list from a file, and check single terms."""

import re
import unicodedata

from stipule.compiler.ir import Given, Terms
from stipule.compiler.problems import mistake
from stipule.compiler.sources import Sources, at_place, beside
from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import Node, Place, Source
from stipule.io.tables import column_name, parse_table
from stipule.runtime.characters import plain
from stipule.runtime.errors import InputError

MAX_TERMS = 200_000
MAX_TERM_CHARACTERS = 2_000
_NO_DOMAIN = re.compile(r"[\s/@?#]|^[^:]*:\d*$")


def checked_term(text: str, place: Place) -> str:
    """Refuse a term that could never match, or is no term."""
    if not plain(text).strip():
        raise mistake(
            place,
            "this term is empty",
            r"white space takes a pattern, such as /\n/",
            code=Code.BAD_TERM,
        )
    if len(text) > MAX_TERM_CHARACTERS:
        message = f"a term is over the limit of {MAX_TERM_CHARACTERS:,} characters"
        raise mistake(place, message, "a term file holds one term to a line", code=Code.TOO_LARGE)
    return text.strip()


def domains(values: Terms | Given, place: Place) -> Terms | Given:
    """Refuse a term that is no domain, and add the Punycode of each that is not ASCII."""
    if isinstance(values, Given):
        return values
    for text in values.texts:
        if _NO_DOMAIN.search(text):
            hint = 'write the host alone, as in "example.com"; those below it count too'
            raise mistake(place, f"`{text}` is not a domain", hint, code=Code.BAD_TERM)
    return Terms(tuple((form, False) for text in values.texts for form in _domain_forms(text)))


def _domain_forms(domain: str) -> list[str]:
    labels = unicodedata.normalize("NFC", domain.lower()).split(".")
    coded = (
        each if each.isascii() else f"xn--{each.encode('punycode').decode()}" for each in labels
    )
    return list(dict.fromkeys([domain, ".".join(coded)]))


def terms_in_file(node: Node, sources: Sources) -> list[str]:
    """Read `file "…"`, with or without `column "…"`."""
    path = node.tokens[0]
    source = at_place(path.place, lambda: sources.read(beside(path.place, path.text)))
    key = ("terms", source.text, *(token.text for token in node.tokens[1:]))
    return sources.remembered(key, lambda: _terms_in(source, node))


def _terms_in(source: Source, node: Node) -> list[str]:
    path = node.tokens[0]
    if len(node.tokens) == 1:
        texts = [line for line in source.lines if not line.lstrip().startswith("#")]
    else:
        column = node.tokens[1]
        try:
            rows = parse_table(source.text, source.path, [column.text])
        except InputError as error:
            raise mistake(column.place, str(error), code=Code.UNREADABLE_FILE) from None
        title = column_name(column.text)
        texts = [text for row in rows for text in row.cells.get(title, "").split(";")]
    terms = [checked_term(text, path.place) for text in texts if plain(text).strip()]
    if not terms:
        raise mistake(
            path.place,
            f"{source.path} has no terms",
            "an empty list never matches",
            code=Code.BAD_TERM,
        )
    return terms
