"""Try the page's draft of a reply on a mode, and describe that mode for the page."""

from typing import Any

import msgspec

from stipule.enforcement.requests import Phase
from stipule.runtime.context import Context, Given, References
from stipule.runtime.engine import Engine
from stipule.runtime.mode import Mode
from stipule.runtime.repair.fixing import fix
from stipule.runtime.spec import Example, RuleSpec


class Draft(msgspec.Struct, kw_only=True):
    """A text, and what the page's fields say of it."""

    text: str
    mode: str | None = None
    role: str = "assistant"
    given: dict[str, Any] = {}
    tool_calls: list[Any] | None = None
    phase: Phase | None = None
    finish_reason: str | None = None


def try_draft(
    engine: Engine, draft: Draft, facts: References | None, operators_given: Given
) -> dict[str, Any]:
    """Check and fix a draft. The first mode stands in for one that an edit has taken away.

    Where a needed value is not given there is no verdict, and `missing` names each such value.
    """
    mode = next((mode for mode in engine.modes if mode.name == draft.mode), engine.modes[0])
    judge, given = mode.for_role(draft.role), {**draft.given, **operators_given}
    needed = {name for rule in judge.rules_in_force() for name in rule.needs}
    answer = {"modes": engine.names, "mode": _described(mode, judge, operators_given)}
    if missing := sorted(needed - given.keys()):
        return answer | {"missing": missing}
    context = Context(None, facts, draft.phase, draft.finish_reason, given, draft.tool_calls)
    result, fixed = judge.check(draft.text, context), fix(judge, draft.text, context)
    return answer | {"result": result.to_dict(), "fix": fixed.to_dict()}


def _described(mode: Mode, judge: Mode, operators_given: Given) -> dict[str, Any]:
    """`judge` has the rules for the draft's role. The operator's values are only named."""
    roles = {"assistant": mode} | ({"user": mode.input} if mode.input else {})
    errors = judge.grading().errors
    return {
        "name": mode.name,
        "doc": mode.spec.doc,
        "tools": mode.spec.tools,
        "reads_calls": mode.reads_calls,
        "has_input": mode.input is not None,
        "givens": [
            {"name": name, "is_operators": name in operators_given} for name, _ in judge.spec.givens
        ],
        "rules": [
            {
                "code": rule.code,
                "doc": rule.doc,
                "severity": "error" if rule.code in errors else "warning",
                "is_repair": rule.severity == "repair",
                "judges_whole": any(check.each in ("", "each reply") for check in rule.checks),
            }
            for rule in judge.rules_in_force()
        ],
        "examples": [
            _example(rule.code, role, failing)
            for role, speaker in roles.items()
            for rule in sorted(speaker.rules_in_force(), key=_is_built_in)
            if (failing := next(filter(_can_be_shown, rule.examples), None))
        ],
    }


def _is_built_in(rule: RuleSpec) -> bool:
    """The page opens with the first example, so a user's own rules go before those of a pack."""
    return rule.file.startswith("builtin:")


def _can_be_shown(example: Example) -> bool:
    """The page has no field for references, and checks no draft that is empty."""
    is_empty = not (example.text or example.tool_calls)
    return not (example.passes or is_empty or example.references is not None)


def _example(code: str, role: str, example: Example) -> dict[str, Any]:
    return {
        "title": code if role == "assistant" else f"{code} (input)",
        "text": example.text,
        "role": role,
        "given": example.given,
        "tool_calls": [{"name": name, "arguments": text} for name, text in example.tool_calls],
        "finish_reason": example.finish_reason,
    }
