"""The grounding check from end to end: arguments in, verdict out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import UNSET, to_builtins

from stipule.engines import builtin_engine
from stipule.grounding.claims import Claim, Response
from stipule.grounding.entailment import ModelChoice
from stipule.grounding.faults import find_faults
from stipule.grounding.judge import Judge, consult
from stipule.grounding.query import Query
from stipule.grounding.reading.evidence import read_evidence
from stipule.grounding.requests import Goal, GroundRequest, Text, read_passages
from stipule.grounding.scorer import Scorer, WeightsChoice
from stipule.grounding.verdict import CHECK_NAMES, Assessment, GoalValidation, Verdict
from stipule.io import validation
from stipule.runtime.errors import InputError, wrong_type

_QUOTED_CHARACTERS = 200


def ground(
    response: str,
    evidence: Sequence[object] | str,
    *,
    query: str | None = None,
    goals: Sequence[Mapping[str, object] | str] | None = None,
    attempt: int | None = None,
    max_attempts: int | None = None,
    model: ModelChoice = None,
    judge: Judge | None = None,
    threshold: float | None = None,
    weights: WeightsChoice = None,
) -> Verdict:
    """Judge a response against its evidence: texts, `{"id", "text"}` passages and JSON values.

    `goals` holds `{"id", "text"}` objects or plain texts. A response that is not approved at
    `attempt >= max_attempts` fails. `model` adds the entailment tier: True, a name or a folder.
    `judge` is a `generate` function, whose opinion can only make the verdict stricter.
    `threshold` is the least support that a claim needs, and `weights` a file from a refit.
    """
    if judge is not None and not callable(judge):
        raise wrong_type("judge", "a function", judge)
    validation.read(Text, response, "response")
    given: dict[str, object] = {"response": response, "evidence": evidence}
    given |= {"query": query, "goals": goals, "attempt": attempt, "max_attempts": max_attempts}
    request, scorer = validation.read(GroundRequest, given), Scorer(model, threshold, weights)
    index = read_evidence(read_passages(request.evidence))
    goal_texts = _goal_texts(request.goals or ())
    asked = Query(query, index) if query and query.strip() else None
    read = Response(response, index, asked.document if asked else None)
    is_empty = not read.document.sentences
    read, claims = _trace_claims(read, asked, scorer)
    assessment = Assessment(claims)
    if is_empty:
        assessment.fault(CHECK_NAMES, "The response is empty.", "")
        assessment.escalate("FAIL", "The response is empty, so there is nothing to deliver.")
    for claim in (claim for claim in claims if not claim.supported):
        fault = f"{_quoted(claim.text)}: {claim.reason}."
        hint = f"Correct or remove {fault}"
        if claim.evidence and claim.verdict != "unsupported":
            hint += f" The closest evidence is {_quoted(claim.evidence.text)}"
        # What the evidence denies or lacks is not in the context: both checks fail.
        assessment.fault(CHECK_NAMES[:2], f"{claim.verdict.capitalize()}: {fault}", hint)
    _assess_goals(assessment, goal_texts, read)
    if asked and not goal_texts and (gap := asked.gap_in(read)):
        hint = f"Answer {_quoted(asked.document.text)} from the evidence: as written, {gap}."
        issue = f"The response does not answer the query: {gap}."
        assessment.fault(["query_addressed"], issue, hint)
    for finding in builtin_engine("grounding").mode("grounding-format").check(response).findings:
        assessment.fault(["coherent_format"], f"Format: {finding.message}", finding.message)
    _assess_evidence(assessment, read, None if goal_texts else asked)

    if judge and assessment.decision != "FAIL":
        listed = [{"id": name, "text": text} for name, text in goal_texts.items()]
        texts = [each.text if each.id is None else to_builtins(each) for each in index.passages]
        case = {"query": query, "goals": listed, "evidence": texts, "response": response}
        consult(judge, case, assessment)
    if attempt and max_attempts and attempt >= max_attempts and assessment.decision != "APPROVE":
        assessment.escalate("FAIL", f"Attempt {attempt} of {max_attempts} was not approved.")
    return assessment.verdict()


def _trace_claims(
    read: Response, query: Query | None, scorer: Scorer
) -> tuple[Response, list[Claim]]:
    """Decide on each claim. A bare "Yes." claims what the query asks, and "No." denies it."""
    text, answers = read.document.text, [*read.spans["answer_yes"], *read.spans["answer_no"]]
    is_bare = not read.traces and len(answers) == 1 and query and query.cues["asks_whether"]
    if is_bare and query:
        denies = bool(read.spans["answer_no"])
        read = Response(query.document.sentences[0].text.rstrip("?"), read.evidence)
        read.is_answer = True
        for phrase in (phrase for trace in read.traces for phrase in trace.phrases):
            phrase.negated = denies
    find_faults(read)
    claims = scorer.claims(read, settle_early=True)
    for start, end, _ in answers if is_bare else ():
        claims = [replace(claim, text=text[start:end], start=start, end=end) for claim in claims]
    return read, claims


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= _QUOTED_CHARACTERS else f'"{text[:_QUOTED_CHARACTERS]}…"'


def _assess_goals(assessment: Assessment, goals: dict[str, str], response: Response) -> None:
    for name, text in goals.items():
        gap = Query(text, response.evidence).gap_in(response)
        assessment.goals.append(GoalValidation(name, gap is None, float(gap is None), gap))
        if gap:
            hint = f"Also meet this goal: {_quoted(text)}"
            assessment.fault(["query_addressed"], f"{name} is not met: {gap}.", hint)
    failed = [goal.goal_id for goal in assessment.goals if not goal.addressed]
    if len(failed) > 1:
        assessment.escalate("RETRY", f"Plan again, with a step for each of {', '.join(failed)}.")


def _assess_evidence(assessment: Assessment, response: Response, query: Query | None) -> None:
    """Ask for new research when no rewrite from this evidence could pass."""
    if not response.evidence.sentences:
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
