"""Generated Markdown, and what a CommonMark library makes of it."""

import re
from collections import Counter
from html.parser import HTMLParser

from markdown_it import MarkdownIt

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
RENDERER.validateLink = lambda url: True
# `W` stands for a word, and each gets a number of its own.
WORD = re.compile(r"w\d+x")

_LEADS = [
    *[""] * 10,
    *("- ", "* ", "1. ", "2) ", "> ", ">", "  ", "   ", "    ", "\t", "# ", "  - ", "> - ", "- > "),
]
_LINES = [
    *("", "", "", "```", "```", "```py", "````", "~~~", "~~~ W ~~~", "``` W", "---", "==="),
    *(
        "| W | W |",
        "|---|---|",
        "W | W",
        "--- | :-:",
        "[r]: /W",
        '[1]: <//W> "W"',
        "<div>",
        "</div>",
    ),
]
_PIECES = [
    *["W", " W", "W ", " "] * 4,
    *("`", "`", "``", "```", "\\`", "\\", "*", "**", "_", "~~", "|", "\\|", ".", '"', "&amp;", "!"),
    *(
        "[",
        "]",
        "(",
        ")",
        "](",
        "](/W)",
        '](/W "W")',
        "](<W W>)",
        "![",
        "[r]",
        "[1]",
        "[]",
        "[W](W)",
    ),
    *("<", ">", "<b>", "</b>", '<a href="/W">', "</a>", "<img src=//W alt='W'>", "<ab:W>"),
]


def soup(chance):
    """Make a few lines of anything that Markdown gives a meaning to."""

    def line():
        pieces = chance.choices(_PIECES, k=chance.randint(1, 7))
        return chance.choice(_LEADS) + chance.choice(
            [*["".join(pieces)] * 3, *chance.sample(_LINES, 2)]
        )

    numbers = iter(range(10_000))
    text = "\n".join(line() for _ in range(chance.randint(1, 7)))
    return re.sub("W", lambda _: f" w{next(numbers)}x"[1:], re.sub("WW", "W W", text))


class Page(HTMLParser):
    """A rendered text: its `prose`, its `elements` with their text, and its links' `targets`."""

    def __init__(self, markdown):
        super().__init__()
        self.prose, self.elements, self.targets, self._open = [], [], [], []
        self.feed(RENDERER.render(markdown).replace("<![", "&lt;!["))
        self.close()

    def handle_starttag(self, tag, attributes):
        self.targets += [value for name, value in attributes if name in ("href", "src") and value]
        self.elements.append(element := [tag, ""])
        if tag in ("img", "hr"):
            self.handle_data("\ufffc")
        if tag not in ("img", "hr", "br"):
            self._open.append(element)

    def handle_endtag(self, tag):
        while any(name == tag for name, _ in self._open):
            if self._open.pop()[0] == tag:
                break

    def handle_data(self, data):
        for element in self._open:
            element[1] += data
        if not any(name == "code" for name, _ in self._open):
            self.prose.append(data)


def damage(before, after, removes=False):
    """Say what an edit did to the rendered page, beyond taking out what a removal emptied."""
    old, new = Page(before), Page(after)

    def kinds(page):
        return Counter(tag for tag, _ in page.elements if tag not in ("p", "br", "ul", "ol"))

    def empty(page):
        hollow = (tag for tag, text in page.elements if not text.strip())
        return Counter(tag for tag in hollow if tag not in ("hr", "br", "img", "td", "th", "p"))

    def marks(page):
        return Counter(re.findall(r"[*`\[\]|#]|~~", "".join(page.prose)))

    faults = {
        "new": kinds(new) - kinds(old),
        "lost": Counter() if removes else kinds(old) - kinds(new),
        "empty": empty(new) - empty(old),
        "marks shown": marks(new) - marks(old),
        "no target": Counter(a=after.count("]()") - before.count("]()")) - Counter(),
    }
    return {name: dict(found) for name, found in faults.items() if found}
