"""Build HTML in which every plain string is text, so that no escape can be forgotten."""

import re
from collections.abc import Iterable
from html import escape

# Controls, halves of characters, and the marks that would reorder the text around them.
_UNSHOWABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Html(str):
    """Markup that is ready."""


Content = str | Iterable["Content"]


def joined(*content: Content) -> Html:
    """Escape the texts, and keep the markup."""
    return Html("".join(map(_markup, content)))


def _markup(content: Content) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return escape(_UNSHOWABLE.sub("\ufffd", re.sub("\r\n?", "\n", content)))
    return joined(*content)


def tag(name: str, *content: Content, **attributes: str | bool) -> Html:
    """Write an element. `p.note` has a class, and `aria_label` stands for `aria-label`."""
    name, *classes = name.split(".")
    written = "".join(
        f' {key.replace("_", "-")}="{"" if value is True else _markup(str(value))}"'
        for key, value in {"class": " ".join(classes), **attributes}.items()
        if value
    )
    return Html(f"<{name}{written}>{joined(*content)}</{name}>")


def section(name: str, title: str, *content: Content) -> Html:
    """Write a titled part of the page, which `#name` leads to."""
    return joined(tag("section", tag("h2", title), *content, id=name), "\n")


def table(name: str, caption: str, heads: Iterable[str], rows: Iterable[Iterable[Content]]) -> Html:
    """Write a table whose first cell names each row. A narrow screen labels the others."""
    titles, body = list(heads), []
    for first, *others in rows:
        pairs = zip(titles[1:], others, strict=True)
        cells = (tag("td", cell, data_label=title) for title, cell in pairs)
        body.append(tag("tr", tag("th", first, scope="row"), cells))
    head = tag("thead", tag("tr", (tag("th", title, scope="col") for title in titles)))
    return tag(f"table.{name}", head, tag("tbody", body), aria_label=caption)


def bar(share: float, tone: str) -> Html:
    """Draw a share. The figure always stands beside it."""
    filled = tag(f"span.{tone}", style=f"width:{100 * share:.1f}%") if share else ""
    return tag("span.bar", filled, aria_hidden="true")


def code_name(code: str) -> Html:
    """Write a rule's code."""
    return tag("code.name", code)


def with_code(text: str) -> Html:
    """Set what a doc comment has in backticks as code."""
    pieces = re.split(r"`([^`]+)`", text)
    return joined(tag("code", piece) if at % 2 else piece for at, piece in enumerate(pieces))
