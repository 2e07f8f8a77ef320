"""Look up rules by code, and describe them from their doc comments, checks and examples."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import asdict

from stipule.authoring.display import quoted
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError, did_you_mean
from stipule.runtime.excerpts import printable
from stipule.runtime.mode import Mode
from stipule.runtime.spec import Example, RuleSpec

_LONGEST_EXAMPLE = 200
_CODE_OR_MARKUP = re.compile(r"(`[^`]+`)|[<>\[\]|*\\]")


class Entry(NamedTuple):
    """A rule, and the modes that have it in this form."""

    rule: RuleSpec
    modes: list[str]

    @property
    def level(self) -> str:
        """The severity, with its phase."""
        rule = self.rule
        return rule.severity + (f" from phase {rule.phase}" if rule.phase > 1 else "")

    def level_in(self, mode: Mode) -> str:
        """Give the severity, and say so if it holds for the mode's input."""
        if not mode.input or mode.input.title not in self.modes:
            return self.level
        return self.level + (", input too" if mode.name in self.modes else ", input only")

    @property
    def clauses(self) -> list[str]:
        """The checks as they were written, and the fix."""
        lines, each = [], ""
        for check in self.rule.checks:
            lines += [check.each, check.text] if check.each != each else [check.text]
            each = check.each
        return lines + ([f"fix {self.rule.fix.kind}"] if self.rule.fix else [])

    def to_dict(self) -> dict[str, Any]:
        """Give the entry as plain data."""
        names = ("code", "severity", "phase", "doc", "file", "line", "instruction")
        return {name: getattr(self.rule, name) for name in names} | {
            "modes": self.modes,
            "clauses": self.clauses,
            "examples": [asdict(example) for example in self.rule.examples],
        }


def _summary(doc: str) -> str:
    """Give the first paragraph of a doc comment."""
    return " ".join(doc.partition("\n\n")[0].split())


def entries(modes: list[Mode]) -> list[Entry]:
    """List the rules of some modes and their inputs. One that they share is listed once."""
    found: dict[tuple[object, ...], Entry] = {}
    for mode in (each for owner in modes for each in (owner, owner.input) if each):
        for rule in mode.spec.rules:
            key = (rule.code, rule.file, rule.line, rule.severity, rule.phase)
            found.setdefault(key, Entry(rule, [])).modes.append(mode.title)
    return list(found.values())


def entries_for(engine: Engine, code: str, mode: str | None = None) -> list[Entry]:
    """Find the rules of a code, in one mode or in all. Letter case only breaks a tie."""
    every = entries(engine.modes if mode is None else [engine.mode(mode)])
    exact = [entry for entry in every if entry.rule.code == code]
    if found := exact or [e for e in every if e.rule.code.casefold() == code.casefold()]:
        return found
    hint = did_you_mean(code, (entry.rule.code for entry in every))
    where = "" if mode is None else f" in the mode {mode}"
    raise InputError(f"unknown code {code!r:.60}{where}; {hint or '`stipule explain` lists them'}")


def _example(example: Example) -> str:
    options = {
        "finish_reason": example.finish_reason,
        "references": ", ".join(example.references or ()),
    }
    pairs = [(name, value) for name, value in options.items() if value]
    pairs += [(name, value) for name, values in example.given.items() for value in values]
    given = ", ".join(f"{name} {quoted(value)}" for name, value in pairs + example.tool_calls)
    text = quoted(example.text, _LONGEST_EXAMPLE)
    return f"{'passes' if example.passes else 'fails'} {text}" + (given and f" with {given}")


def explanation(entry: Entry, file: str) -> str:
    """Explain one rule to a person at a terminal."""
    rule = entry.rule
    told = rule.instruction if rule.severity != "repair" else ""
    paragraphs = [
        [f"{rule.code}: {entry.level} in {', '.join(entry.modes)}", f"{file}:{rule.line}"],
        rule.doc.splitlines(),
        [f"  {clause}" for clause in entry.clauses],
        [f"  {_example(example)}" for example in rule.examples],
        [f"The model is told: {told}"] if told else [],
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs if lines)


def _title(mode: Mode) -> str:
    return mode.name + (f" (also {', '.join(mode.aliases)})" if mode.aliases else "")


def listing(mode: Mode) -> str:
    """List a mode's rules, one to a line."""
    rows = [(e.rule.code, e.level_in(mode), _summary(e.rule.doc)) for e in entries([mode])]
    codes, levels = (max((len(row[n]) for row in rows), default=0) for n in (0, 1))
    lines = [f"  {code:{codes}}  {level:{levels}}  {text}".rstrip() for code, level, text in rows]
    return "\n".join(map(printable, [_title(mode), *lines]))


def _markdown(text: str) -> str:
    """Keep a doc comment's code spans, and let nothing else in it be markup."""
    return _CODE_OR_MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", text)


def reference(modes: list[Mode], chosen: list[Entry]) -> str:
    """Write a Markdown page: a table for each mode, then each chosen rule in full."""
    parts = ["# Rule reference", "Written by `stipule explain --format markdown`."]
    for mode in modes:
        rows = (
            f"| [`{e.rule.code}`](#{e.rule.code.lower()}) | {e.level_in(mode)} "
            f"| {_cell(_summary(e.rule.doc))} |"
            for e in entries([mode])
        )
        table = "\n".join(["| Code | Level | |", "|---|---|---|", *rows])
        parts += [f"## {_markdown(_title(mode))}", _markdown(_summary(mode.spec.doc)), table]
    parts.append("## Rules")
    for entry in sorted(chosen, key=lambda entry: entry.rule.code):
        parts += _section(entry)
    return "\n\n".join("\n".join(map(printable, p.split("\n"))) for p in parts if p)


def _cell(text: str) -> str:
    return re.sub(r"(?<!\\)\|", r"\\|", _markdown(text))


def _section(entry: Entry) -> Iterator[str]:
    body = "\n".join([*entry.clauses, *map(_example, entry.rule.examples)])
    yield f"### {entry.rule.code}"
    yield f"{entry.level.capitalize()}, in {', '.join(entry.modes)}."
    yield _markdown(entry.rule.doc)
    yield f"```text\n{body}\n```"
