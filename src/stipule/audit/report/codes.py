"""Every code that was found, with its doc comment, its counts and its examples."""

from collections.abc import Sequence

from stipule.audit.examples import Example
from stipule.audit.report.figures import CodeFigures, Figures
from stipule.audit.report.markup import Content, Html, bar, code_name, section, tag, with_code
from stipule.audit.report.timeline import trend_label
from stipule.audit.report.wording import day_name, listed, percent, replies
from stipule.io.counts import counted


def _paragraphs(doc: str) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in doc.split("\n\n")]


def first_paragraph(code: CodeFigures) -> str:
    """Give the start of a code's doc comment, unless its modes disagree on it."""
    firsts = {_paragraphs(doc)[0] for doc in code.docs}
    return firsts.pop() if len(firsts) == 1 else ""


def code_sections(figures: Figures) -> list[Html]:
    """List the codes that were errors, and then those that were only warnings."""
    errors = [code for code in figures.codes if code.errors]
    warnings = figures.codes[len(errors) :]
    longest = max((code.errors + code.warnings for code in figures.codes), default=0)

    def listing(name: str, codes: Sequence[CodeFigures], what: str) -> Html:
        entries = (_entry(code, figures, longest, code is figures.codes[0]) for code in codes)
        return section(name, name.title(), tag("p.faint", what), tag("div.codes", entries))

    sections = []
    if errors:
        rules = counted(len(errors), "rule makes", "rules make")
        what = f"{rules} replies fail. A reply counts once for each rule that it breaks."
        sections.append(listing("errors", errors, what))
    if warnings:
        rules = counted(len(warnings), "rule gives", "rules give")
        sections.append(
            listing("warnings", warnings, f"{rules} only warnings, which fail no reply.")
        )
    return sections


def _entry(code: CodeFigures, figures: Figures, longest: int, is_open: bool) -> Html:
    tone, count = ("error", code.errors) if code.errors else ("warning", code.warnings)
    also = f"and a warning in {code.warnings:,} more" * bool(code.errors and code.warnings)
    summary = tag(
        "summary",
        tag("span.about", code_name(code.code), " ", tag("span", with_code(first_paragraph(code)))),
        " ",
        tag(
            "span.amount",
            tag("span.count", tag("b", replies(count)), " ", _share(count, figures)),
            bar(count / longest, tone),
            tag("span.faint", also) if also else "",
            trend_label(code.trend) if code.trend.change else "",
        ),
    )
    examples = tag("ol.examples", map(_example, code.examples))
    facts = tag("p.faint", _facts(code, figures))
    # A link leads to the body, since a browser then opens it.
    body = tag("div.body", _docs(code), facts, examples, id=code.anchor)
    return tag("details", summary, body, open=is_open)


def _share(count: int, figures: Figures) -> Html:
    return tag("span.faint", f"{percent(count, figures.summary['records'])} of all")


def _docs(code: CodeFigures) -> Content:
    shown = bool(first_paragraph(code))
    return [
        tag("p", f"In {listed(modes)}: " * (len(code.docs) > 1 and not at), with_code(paragraph))
        for doc, modes in code.docs.items()
        for at, paragraph in enumerate(_paragraphs(doc)[shown:])
    ]


def _facts(code: CodeFigures, figures: Figures) -> str:
    sizes = figures.summary["modes"]
    modes = [
        f"{mode} ({count:,} of {sizes[mode]['records']:,})" for mode, count in code.modes.items()
    ]
    facts = [f"Found in {listed(modes, len(modes))}."]
    if code.trend.change:
        before, after = (percent(each.failed, each.replies) for each in code.trend.change)
        facts.append(f"As an error there, it went from {before} of replies to {after}.")
    if code.mended:
        facts.append(f"Safe edits mend it in {replies(code.mended)}.")
    return " ".join(facts)


def _example(example: Example) -> Html:
    facts = {
        "Id": example.id or "none",
        "Mode": example.mode,
        "Date": day_name(example.day) if example.day else "none",
        "In": example.path,
        "Log": f"{example.file}:{example.line}",
    }
    marked = tag(f"mark.{example.severity}", example.marked) if example.marked else ""
    is_empty = not example.excerpt.strip()
    quoted = tag("i", "No text.") if is_empty else [example.before, marked, example.after]
    return tag(
        "li",
        tag(
            "p.message",
            tag(f"span.badge.{example.severity}", example.severity),
            " ",
            tag("bdi", example.message),
        ),
        tag("blockquote", quoted, dir="auto"),
        tag(
            "dl",
            (tag("div", tag("dt", name), tag("dd", fact)) for name, fact in facts.items() if fact),
        ),
    )
