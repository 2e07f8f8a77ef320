"""Run the `passes` and `fails` examples of rules."""

from typing import NamedTuple

from stipule.runtime.context import Context
from stipule.runtime.engine import Engine
from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.repair.fixing import fix
from stipule.runtime.result import Result
from stipule.runtime.spec import Example, RuleSpec


class Failure(NamedTuple):
    """An example that does not hold. `messages` are those of a rule that should not have fired."""

    mode: str
    rule: RuleSpec
    example: Example
    messages: list[str]

    def __str__(self) -> str:
        if not self.example.passes:
            return f"{self.rule.code} does not fire on this `fails` example (mode {self.mode})"
        said = "; ".join(self.messages)
        return f"{self.rule.code} fires on this `passes` example (mode {self.mode}): {said}"


class ExampleReport(NamedTuple):
    """What a run found. A rule that several modes share is run in each, and counts once."""

    rules: int
    examples: int
    failures: list[Failure]
    untested: list[RuleSpec]


def run_examples(engine: Engine) -> ExampleReport:
    """Run every example of every mode."""
    seen: dict[tuple[str, int, str], RuleSpec] = {}
    failures: dict[tuple[str, int, str, int], Failure] = {}
    for mode in engine.with_inputs:
        for rule in mode.spec.rules:
            seen[key := (rule.file, rule.line, rule.code)] = rule
            for number, example in enumerate(rule.examples):
                messages = firings(mode, rule, example)
                if bool(messages) == example.passes:
                    failures.setdefault(
                        (*key, number), Failure(mode.title, rule, example, messages)
                    )
    return ExampleReport(
        rules=len(seen),
        examples=sum(len(rule.examples) for rule in seen.values()),
        failures=[failures[key] for key in sorted(failures)],
        untested=[seen[key] for key in sorted(seen) if not seen[key].examples],
    )


def firings(mode: Mode, rule: RuleSpec, example: Example) -> list[str]:
    """Say what one rule reports on an example, or for a repair, what it edits."""
    ids = example.references
    references = None if ids is None else {name: {"title": "A source"} for name in ids}
    levels = bytes(_level(other, rule) for other in mode.spec.rules)
    grading = mode.grading()._replace(levels=levels)
    # An example is what a reader would see, so any reasoning that opens a reply is set apart.
    blocks = None if (tag := mode.spec.starts_in) is None else {tag: ""}
    given = {name: example.given.get(name, []) for name, _ in mode.spec.givens}
    calls = [{"name": name, "arguments": arguments} for name, arguments in example.tool_calls]
    context = Context(blocks, references, None, example.finish_reason, given, calls)
    if rule.severity == "repair":
        fixed = fix(mode, example.text, context, grading)
        pairs = [(edit.before, edit.after) for edit in fixed.edits]
        mended = zip(calls, fixed.tool_calls or (), strict=True)
        pairs += [(old["arguments"], new["arguments"]) for old, new in mended if old != new]
        return [f"{before!r} becomes {after!r}" for before, after in pairs]
    with mode.scan(example.text, context) as scan:
        result = Result(grading, example.text, scan.report(levels))
    return [finding.message for finding in result.findings if finding.code == rule.code]


def _level(other: RuleSpec, tested: RuleSpec) -> Level:
    """Run the other rules as warnings: `unless` still hears them, and `alone` hides nothing."""
    mending = tested.severity == "repair"
    if other is tested:
        return Level.EDIT if mending else Level.WARNING
    idle = other.severity in ("off", "repair") or (mending and other.fix)
    return Level.OFF if idle else Level.WARNING
