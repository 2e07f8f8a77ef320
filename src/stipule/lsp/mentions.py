"""List the places where a file declares or uses a name. This takes its syntax alone."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from stipule.compiler.analysis.examples import OWN_OPTIONS
from stipule.compiler.analysis.names import DEFINITIONS
from stipule.compiler.analysis.templates import OF_THE_FINDING
from stipule.grammar.parser import parse_expression
from stipule.grammar.syntax import Node, Place, Source, Token
from stipule.lsp.workspace import File
from stipule.runtime.diagnostics import CompileError

#: Each kind has names of its own. A "name" is that of a definition.
Kind = Literal["name", "mode", "group", "code", "file", "builtin file"]

TEMPLATES = ("message", "instruct", "reprompt")
SCOPES = ("mode", "group", "input")

_DECLARES: dict[str, Kind] = {"mode": "mode", "group": "group", "rule": "code"}
_DECLARES |= dict.fromkeys(DEFINITIONS, "name")
_LISTS: dict[str, Kind] = {"use": "group", "set": "code", "unless": "code"}
_PLACEHOLDER = re.compile(r"\\u\{\w*\}|\\.|\{\{|\{([^{}]+)\}", re.DOTALL)
_found: WeakKeyDictionary[File, list["Mention"]] = WeakKeyDictionary()


class Mention(NamedTuple):
    """A name at a place. `holder` is the file, mode, group or input around its `statement`."""

    kind: Kind
    name: str
    place: Place
    statement: Node
    holder: Node
    declares: bool = False


def mentions_in(file: File) -> list[Mention]:
    """List a file's mentions."""
    if file not in _found:
        tree = file.parsed.tree
        found = (mention for node in tree.children for mention in _in_statement(node, tree))
        _found[file] = [mention for mention in found if mention.name]
    return _found[file]


def mention_at(file: File, offset: int) -> Mention | None:
    """Give the mention under the cursor, or the one that ends there."""
    return next((m for m in mentions_in(file) if m.place.start <= offset <= m.place.end), None)


def times_written(name: str, text: str) -> int:
    """Count a name as a whole word, in text that may not parse."""
    return len(re.findall(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))


def _in_statement(node: Node, holder: Node) -> Iterator[Mention]:
    if kind := _DECLARES.get(node.kind):
        yield Mention(kind, node.name, node.tokens[0].place, node, holder, declares=True)
    if node.kind == "mode" and len(node.tokens) > 1:
        yield Mention("mode", node.tokens[1].text, node.tokens[1].place, node, holder)
    if node.kind in (*SCOPES, "rule"):
        for child in node.children:
            yield from _in_statement(child, holder if node.kind == "rule" else node)
    else:
        for used, token in _uses(node):
            yield Mention(used, token.text, token.place, node, holder)


def _uses(statement: Node) -> Iterator[tuple[Kind, Token]]:
    keyword = statement.keywords[0]
    if keyword == "import":
        yield "builtin file" if "builtin" in statement.keywords else "file", statement.tokens[0]
    elif keyword in _LISTS:
        yield from ((_LISTS[keyword], name.tokens[0]) for name in statement.children)
    elif keyword in TEMPLATES:
        yield from _in_template(statement.tokens[0].place)
    elif keyword in ("passes", "fails"):
        options = (option.tokens[0] for option in statement.children)
        yield from (("name", option) for option in options if option.text not in OWN_OPTIONS)
    else:
        yield from _in_expression(statement)


def _in_expression(node: Node) -> Iterator[tuple[Kind, Token]]:
    if node.kind in ("name", "file", "fits"):
        yield "name" if node.kind == "name" else "file", node.tokens[0]
    # The first word of `key of …` is no name.
    for child in node.children[node.kind == "part" :]:
        yield from _in_expression(child)


def _in_template(string: Place) -> Iterator[tuple[Kind, Token]]:
    for found in _PLACEHOLDER.finditer(string.text):
        if not found[1] or found[1].strip() in OF_THE_FINDING:
            continue
        text = found[1].replace('\\"', ' "')  # of the same length, so that the offsets hold
        try:
            tree = parse_expression(text, Place(Source("", "", text), 0, len(text)))
        except CompileError:
            continue
        for kind, token in _in_expression(tree):
            place = string.inside(found.start(1) + token.place.start, len(token.place.text))
            yield kind, Token(token.kind, token.text, place)
