"""Say what a name or a keyword means."""

import textwrap
import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from stipule.grammar.syntax import BRACED, Node, Place
from stipule.grammar.words import words_in
from stipule.lsp.mentions import mention_at
from stipule.lsp.symbols import Symbols
from stipule.lsp.workspace import File, Snapshot

_MOST_LINES = 8
_LONGEST_LINE = 200


class Description(NamedTuple):
    """A declaration as it is written, if there is one, and what is said of it."""

    code: str
    doc: str

    def text(self, markdown: bool) -> str:
        """Put the two together."""
        code = f"````stipule\n{self.code}\n````" if markdown and self.code else self.code
        return "\n\n".join(filter(None, [code, self.doc]))


@cache
def glossary() -> dict[str, dict[str, str]]:
    """Give what the built-in `names` and the `keywords` mean."""
    return tomllib.loads(files("stipule.lsp").joinpath("glossary.toml").read_text("utf-8"))


def heading_of(node: Node) -> str:
    """Give a declaration's words before its `{` or `=`."""
    words = ["optional"] * ("optional" in node.keywords) + [
        node.keywords["optional" in node.keywords]
    ]
    words += [token.text for token in node.tokens[:1]]
    if node.kind in ("mode", "rule") and len(node.tokens) > 1:
        words += ["extends" if node.kind == "mode" else "from phase", node.tokens[1].text]
    return " ".join(words)


def _excerpt(node: Node) -> str:
    if node.kind in BRACED:
        return heading_of(node)
    first, _, rest = node.place.text.partition("\n")
    lines = [first, *textwrap.indent(textwrap.dedent(rest), "  ").splitlines()]
    lines = [line[:_LONGEST_LINE] + "…" * (len(line) > _LONGEST_LINE) for line in lines]
    return "\n".join(lines[:_MOST_LINES] + ["  …"] * (len(lines) > _MOST_LINES))


def hover(snapshot: Snapshot, file: File, offset: int) -> tuple[Place, Description] | None:
    """Describe the word under the cursor."""
    if (mention := mention_at(file, offset)) is None:
        return _keyword_at(file, offset)
    if mention.kind in ("file", "builtin file"):
        return None
    if node := Symbols(snapshot, [file]).declaration(mention):
        home = node.place.source
        origin = f"From `{home.name.rpartition('/')[2]}`." if home is not file.source else ""
        doc = "\n\n".join(filter(None, [node.doc, origin]))
        return mention.place, Description(_excerpt(node), doc)
    if mention.kind == "name" and (doc := glossary()["names"].get(mention.name, "")):
        return mention.place, Description(mention.name, f"Built in. {doc}")
    return None


def _keyword_at(file: File, offset: int) -> tuple[Place, Description] | None:
    for word in words_in(file.source.text, 0, len(file.source.text)):
        if word.start <= offset < word.end and (doc := glossary()["keywords"].get(word.text)):
            return Place(file.source, word.start, word.end), Description("", doc)
    return None
