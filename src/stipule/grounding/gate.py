"""The grounding check from end to end: arguments in, verdict out."""

from collections.abc import Mapping, Sequence

from msgspec import UNSET

from stipule.grounding.claims import Claim, Response
from stipule.grounding.entailment import ModelChoice, resolve_model
from stipule.grounding.evidence import Evidence
from stipule.grounding.judge import Judge, consult
from stipule.grounding.query import Query
from stipule.grounding.requests import Goal, GroundRequest, Text
from stipule.grounding.scan import format_faults
from stipule.grounding.verdict import CHECK_NAMES, Assessment, GoalValidation, Verdict
from stipule.io import validation
from stipule.runtime.errors import InputError, wrong_type

_QUOTED_CHARACTERS = 200


def ground(
    response: str,
    evidence: Sequence[str] | str,
    *,
    query: str | None = None,
    goals: Sequence[Mapping[str, object] | str] | None = None,
    attempt: int | None = None,
    max_attempts: int | None = None,
    model: ModelChoice = None,
    judge: Judge | None = None,
) -> Verdict:
    """Judge a response against its evidence.

    `goals` holds `{"id", "text"}` objects or plain texts. A response that is not approved at
    `attempt >= max_attempts` fails. `model` adds the entailment tier: True, a name or a folder.
    `judge` is a `generate` function, whose opinion can only make the verdict stricter.
    """
    if judge is not None and not callable(judge):
        raise wrong_type("judge", "a function", judge)
    given = {
        "response": validation.read(Text, response, "response"),
        "evidence": evidence,
        "query": query,
    }
    request = validation.read(
        GroundRequest, given | {"goals": goals, "attempt": attempt, "max_attempts": max_attempts}
    )
    texts = [request.evidence] if isinstance(request.evidence, str) else request.evidence
    goal_texts = _goal_texts(request.goals or ())
    is_last = attempt is not None and max_attempts is not None and attempt >= max_attempts

    index = Evidence(texts)
    asked = Query(query, index) if query else None
    if asked and not asked.document.sentences:
        asked = None
    question = asked.document if asked else None
    read = Response(response, index, query=question, model=resolve_model(model))
    assessment = Assessment(read.claims())
    if not read.document.sentences:
        assessment.fault(CHECK_NAMES, "The response is empty.", "")
        assessment.escalate("FAIL", "The response is empty, so there is nothing to deliver.")
    _assess_claims(assessment)
    if goal_texts:
        _assess_goals(assessment, goal_texts, read, index)
    elif asked:
        _assess_query(assessment, asked, read)
    for message in format_faults(response) if read.document.sentences else ():
        assessment.fault(["coherent_format"], f"Format: {message}", message)
    _assess_evidence(assessment, read, index, None if goal_texts else asked)

    if judge and assessment.decision != "FAIL":
        listed = [{"id": name, "text": text} for name, text in goal_texts.items()]
        case = {"query": query, "goals": listed, "evidence": texts, "response": response}
        consult(judge, case, assessment)
    if is_last and assessment.decision != "APPROVE":
        assessment.escalate("FAIL", f"Attempt {attempt} of {max_attempts} was not approved.")
    return assessment.verdict()


def _assess_claims(assessment: Assessment) -> None:
    for claim in assessment.claims:
        if not claim.supported:
            # What the evidence denies or lacks is not in the context: both checks fail.
            issue = f"{claim.verdict.capitalize()}: {_quoted(claim.text)}: {claim.reason}."
            assessment.fault(CHECK_NAMES[:2], issue, _hint(claim))


def _hint(claim: Claim) -> str:
    hint = f"Correct or remove {_quoted(claim.text)}: {claim.reason}."
    if claim.evidence and claim.verdict != "unsupported":
        hint += f" The closest evidence is {_quoted(claim.evidence.text)}"
    return hint


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= _QUOTED_CHARACTERS else f'"{text[:_QUOTED_CHARACTERS]}…"'


def _assess_query(assessment: Assessment, query: Query, response: Response) -> None:
    if gap := query.answered_by(response).gap:
        assessment.fault(
            ["query_addressed"],
            f"The response does not answer the query: {gap}.",
            f"Answer {_quoted(query.document.text)} from the evidence: as written, {gap}.",
        )


def _assess_goals(
    assessment: Assessment, goals: dict[str, str], response: Response, evidence: Evidence
) -> None:
    for name, text in goals.items():
        quality, gap = Query(text, evidence).answered_by(response)
        assessment.goals.append(GoalValidation(name, gap is None, quality, gap))
        if gap:
            hint = f"Also meet this goal: {_quoted(text)}"
            assessment.fault(["query_addressed"], f"{name} is not met: {gap}.", hint)
    failed = [goal.goal_id for goal in assessment.goals if not goal.addressed]
    if len(failed) > 1:
        assessment.escalate("RETRY", f"Plan again, with a step for each of {', '.join(failed)}.")


def _assess_evidence(
    assessment: Assessment, response: Response, evidence: Evidence, query: Query | None
) -> None:
    """Ask for new research when no rewrite from this evidence could pass."""
    if not evidence.sentences:
        assessment.fault(CHECK_NAMES[:1], "There is no evidence.", "")
        assessment.escalate("RETRY", "There is no evidence. Gather some, then answer again.")
    if assessment.decision != "REVISE" or assessment.fails_only("coherent_format"):
        return
    gap = query.evidence_gap() if query else None
    if not query and response.traces and not any(trace.near for trace in response.traces):
        gap = "nothing on the subject of the response"
    if gap:
        assessment.escalate("RETRY", f"The evidence has {gap}. Research that, then answer again.")


def _goal_texts(goals: Sequence[Goal | str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for at, given in enumerate(goals):
        goal = Goal(given) if isinstance(given, str) else given
        name = f"GOAL_{at + 1}" if goal.id is UNSET else str(goal.id)
        if name in texts:
            raise InputError(f"`goals[{at}]` repeats the id `{name}`")
        texts[name] = goal.text
    return texts
