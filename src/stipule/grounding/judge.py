"""The judge hook: a second opinion from the caller's own model, which can only be stricter."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from stipule.grounding.verdict import BANDS, CHECK_NAMES, Assessment, VerdictData, verdict_schema
from stipule.io.json import parse_json
from stipule.io.validation import read
from stipule.runtime.builtin import policy
from stipule.runtime.errors import InputError

Judge = Callable[..., str]

_MAX_TOKENS = 1500


def consult(judge: Judge, case: Mapping[str, object], assessment: Assessment) -> None:
    """Ask the judge, and add whatever it finds wrong. No valid answer means no approval."""
    instructions = policy("prompts/judge")["instructions"]
    messages = [
        {"role": "system", "content": instructions + json.dumps(verdict_schema())},
        {"role": "user", "content": json.dumps(case, ensure_ascii=False)},
    ]
    try:
        answer = _parse(judge(messages, max_tokens=_MAX_TOKENS, temperature=0))
    except Exception as error:  # The judge is the caller's code, and may raise anything.
        cause = str(error) if isinstance(error, InputError) else f"it raised {type(error).__name__}"
        assessment.fault(
            CHECK_NAMES[:1],
            f"The judge gave no usable verdict: {cause}.",
            "The judge could not confirm the response. Keep to what the evidence states.",
        )
        return
    _tighten(assessment, answer)


def _tighten(assessment: Assessment, answer: VerdictData) -> None:
    if answer.decision == "APPROVE":
        return
    failed = [check.name for check in answer.checks if not check.passed]
    missed = {goal.goal_id: goal for goal in answer.goal_validations if not goal.addressed}
    for at, goal in enumerate(assessment.goals):
        if theirs := missed.get(goal.goal_id):
            quality, notes = min(goal.quality, theirs.quality), goal.notes or theirs.notes
            assessment.goals[at] = replace(goal, addressed=False, quality=quality, notes=notes)
            failed.append("query_addressed")
    for issue in answer.issues or [answer.reasoning]:
        hint = answer.revision_hints or issue
        assessment.fault(list(dict.fromkeys(failed)) or CHECK_NAMES[:1], f"Judge: {issue}", hint)
    assessment.escalate(answer.decision, f"Judge: {answer.reasoning}")


def _parse(reply: object) -> VerdictData:
    """Hold the judge's reply to the verdict's type."""
    if not isinstance(reply, str):
        raise InputError(f"it returned {type(reply).__name__}, not text")
    text = reply.strip()
    if text.startswith("```") and text.endswith("```"):
        text = text[3:-3].removeprefix("json")
    members = read(dict[str, Any], parse_json(text), "verdict")
    answer = read(VerdictData, {"revision_hints": None} | members, "verdict")
    if tuple(check.name for check in answer.checks) != CHECK_NAMES:
        raise InputError("its checks are not the four that were asked for")
    is_clean = (
        all(check.passed for check in answer.checks)
        and all(goal.addressed for goal in answer.goal_validations)
        and not answer.issues
        and answer.confidence >= BANDS["APPROVE"][0]
    )
    if answer.decision == "APPROVE" and not is_clean:
        raise InputError("it approves, yet reports a problem or a low confidence")
    return answer
