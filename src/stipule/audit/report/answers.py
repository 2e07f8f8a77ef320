"""The top of the report: which mode and rule fail most, and whether it is getting worse."""

from collections.abc import Sequence

from stipule.audit.report.codes import first_paragraph
from stipule.audit.report.figures import CodeFigures, Figures
from stipule.audit.report.markup import Content, Html, code_name, joined, tag, with_code
from stipule.audit.report.wording import day_name, days_name, listed, percent, replies
from stipule.audit.trend import FEWEST_REPLIES, Stretch
from stipule.io.counts import counted


def answers(figures: Figures) -> Html:
    """Write the verdict and the three answers."""
    records, invalid = figures.summary["records"], figures.summary["invalid"]
    if not records:
        return joined(tag("p.verdict", "No reply could be checked."), _gaps(figures))
    verdict = joined(
        tag("b", f"{invalid:,} of {replies(records)}"),
        " breaks its contract" if invalid == 1 else " break their contract",
        f" ({percent(invalid, records)}).",
    )
    if not invalid:
        which = "The 1 reply keeps its" if records == 1 else f"All {records:,} replies keep their"
        verdict = joined(f"{which} contract.")
    cards = _worst_mode(figures), _worst_rule(figures), _direction(figures)
    return joined(tag("p.verdict", verdict), _gaps(figures), tag("div.answers", cards))


def _gaps(figures: Figures) -> Content:
    if not (count := figures.summary["unreadable"]):
        return ""
    words = f"{counted(count, 'record')} could not be read, so no figure includes "
    link = tag("a", "See why", href="#unchecked")
    return tag("p.gap", words, "it. " if count == 1 else "them. ", link)


def _card(name: str, question: str, answer: Content, *lines: Content, tone: str = "plain") -> Html:
    said = (tag("p", line) for line in lines if line)
    return tag("section", tag("h2", question), tag(f"p.answer.{tone}", answer), said, id=name)


def _tied(names: Sequence[str]) -> str:
    return f"It is tied with {listed(names)}." if names else ""


def _worst_mode(figures: Figures) -> Html:
    question, modes, worst = "Which mode fails most?", figures.modes, figures.modes[0]
    if not worst.failed:
        return _card("worst-mode", question, "None", "No mode has a failing reply.")
    highest = max(modes, key=lambda mode: mode.failed / mode.replies)
    return _card(
        "worst-mode",
        question,
        tag("a", worst.name, href="#modes"),
        f"{worst.failed:,} of its {replies(worst.replies)} "
        f"{'fails' if worst.failed == 1 else 'fail'} ({percent(worst.failed, worst.replies)}).",
        "It is the only mode in these logs."
        if len(modes) == 1
        else f"That is {percent(worst.failed, figures.summary['invalid'])} of all failures.",
        _tied([mode.name for mode in modes[1:] if mode[1:3] == worst[1:3]]),
        f"The highest share is in {highest.name}: {highest.failed:,} of {highest.replies:,} "
        f"({percent(highest.failed, highest.replies)})." * (highest is not worst),
    )


def _worst_rule(figures: Figures) -> Html:
    question, codes = "Which rule fails most?", figures.codes
    if not codes or not codes[0].errors:
        warned = f"{counted(len(codes), 'rule gives', 'rules give')} only warnings." * bool(codes)
        return _card("worst-rule", question, "None", "No reply has an error.", warned)
    worst = codes[0]
    where = [mode.name for mode in figures.modes if worst.code in mode.errors]
    return _card(
        "worst-rule",
        question,
        _link(worst),
        with_code(first_paragraph(worst)),
        f"It is an error in {replies(worst.errors)}, in {listed(where)}.",
        _tied([each.code for each in codes[1:] if each.errors == worst.errors]),
    )


def _link(code: CodeFigures) -> Html:
    return tag("a", code_name(code.code), href=f"#{code.anchor}")


def _direction(figures: Figures) -> Html:
    answer, tone, *lines = _overall(figures)
    modes = [mode.name for mode in figures.modes if mode.trend.verdict == "worse"]
    codes = sorted((c for c in figures.codes if c.trend.verdict == "worse"), key=_rise)[::-1]
    more = f", and {counted(len(codes) - 1, 'other rule')}" * (len(codes) > 1)
    rising = joined("Rising most: ", _link(codes[0]), more, ".") if codes else ""
    undated = figures.summary["undated"] * (figures.trend.verdict != "no dates")
    return _card(
        "direction",
        "Is it getting worse?",
        answer,
        *lines,
        f"It is worse in {listed(modes)}." * (bool(modes) and len(figures.modes) > 1),
        rising,
        f"This leaves out {replies(undated)} with no date." * bool(undated),
        tone=tone,
    )


def _rise(code: CodeFigures) -> float:
    """Give the failures since a change that the earlier share does not explain."""
    before, after = code.trend.change or (None, None)
    return (after.excess - before.excess) * after.replies if before and after else 0


def _overall(figures: Figures) -> tuple[str, ...]:
    """Give the answer, its tone and its reasons."""
    trend, raw = figures.trend, figures.raw_trend
    alike = "the same mode and phase" if len(figures.phases) > 1 else "the same mode"
    if trend.verdict == "no dates":
        hint = "If the logs have one, name it with --time-field."
        return "Cannot tell", "plain", f"No reply has a date in ISO 8601 or Unix time. {hint}"
    if trend.verdict == "too few":
        days = figures.summary["days"]
        dated = replies(sum(day["records"] for day in days.values()))
        needs = (
            f"A trend needs {FEWEST_REPLIES} before some day, and {FEWEST_REPLIES} from then on."
        )
        has = f"There are too few to compare: {dated} on {counted(len(days), 'day')}."
        return "Cannot tell", "plain", f"{has} {needs}"
    if trend.change:
        before, after = trend.change
        is_worse = trend.verdict == "worse"
        is_hidden = (after.share > before.share) != is_worse
        return (
            "Yes, it is worse" if is_worse else "No, it is better",
            trend.verdict,
            _comparison(before, after),
            f"The mix of replies has changed, and hides this. It shows among those of {alike}."
            * is_hidden,
        )
    if raw.change:
        mix = f"But the mix of replies has changed. Among those of {alike}, no change is clear."
        return "No clear change", "plain", _comparison(*raw.change), mix
    if not figures.summary["invalid"]:
        return "No", "plain", "No reply fails on any day."
    return "No clear change", "plain", "The share that fails moves no more than chance explains."


def _comparison(before: Stretch, after: Stretch) -> str:
    return (
        f"Since {day_name(after.first)}, {percent(after.failed, after.replies)} of "
        f"{replies(after.replies)} fail. It was {percent(before.failed, before.replies)} of "
        f"{before.replies:,} {'on' if before.first == before.last else 'in'} "
        f"{days_name(before.first, before.last)}."
    )
