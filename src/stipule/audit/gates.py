"""Run the clinical gate and the grounding check on a logged reply, and give findings."""

from stipule.audit.replies import Reply

# Code, severity, message, start, end.
Fault = tuple[str, str, str, int, int]


def _evidence(reply: Reply, kind: type) -> list[object]:
    """Both gates call their input `evidence`: texts for one, and records for the other."""
    evidence = reply.option("evidence")
    items = evidence if isinstance(evidence, list) else [] if evidence is None else [evidence]
    return [item for item in items if isinstance(item, str) == (kind is str)]


def scrub_faults(reply: Reply, text: str) -> list[Fault]:
    """List what the clinical gate would change or flag. What it would block is an error."""
    from stipule.clinical import scrub

    found = scrub(text, patient=reply.option("patient"), evidence=_evidence(reply, dict))  # type: ignore[arg-type]
    severity = "error" if found.status == "blocked" else "warning"
    return [
        *(
            (m.code, "warning", f'"{m.before}" would become "{m.after}"', m.start, m.end)
            for m in found.modifications
        ),
        *((flag.type, severity, flag.details, 0, len(text)) for flag in found.contraindications),
    ]


def ground_faults(reply: Reply, text: str, model: str | bool | None) -> list[Fault] | None:
    """List why the grounding check would not approve; None where the record has no evidence."""
    from stipule.grounding import ground

    if not (evidence := list(map(str, _evidence(reply, str)))):
        return None
    verdict = ground(text, evidence, query=reply.option("query") or None, model=model)
    issues = [] if verdict.decision == "APPROVE" else verdict.issues or [verdict.reasoning]
    return [(f"GROUNDING_{verdict.decision}", "error", issue, 0, len(text)) for issue in issues]
