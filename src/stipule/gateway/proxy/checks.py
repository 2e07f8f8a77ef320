"""What one request's replies are held to: the operator's settings, and its `stipule` field."""

from msgspec import Struct
from msgspec.structs import asdict, replace

from stipule.clinical.requests import PatientField, StudiesField
from stipule.enforcement.gates import Gate
from stipule.enforcement.gates.clinical import ClinicalGate
from stipule.enforcement.gates.grounding import GroundingGate
from stipule.enforcement.inputs import words_in
from stipule.enforcement.loop import Loop
from stipule.enforcement.requests import GivenValues, ReferenceTable
from stipule.gateway.facts import statement
from stipule.gateway.services import Services
from stipule.grounding.requests import EvidenceField, GoalsField
from stipule.protocols import Json, Protocol
from stipule.runtime.context import Context, References, check_references, cited_source
from stipule.runtime.errors import InputError, wrong_type
from stipule.runtime.mode import Mode


class ScrubOptions(Struct, forbid_unknown_fields=True):
    """What the clinical gate knows beside the patient."""

    evidence: StudiesField = None


class GroundOptions(Struct, forbid_unknown_fields=True):
    """What the grounding check knows. The gateway's facts are the usual `evidence`."""

    evidence: EvidenceField | None = None
    query: str | None = None
    goals: GoalsField = None


class Options(Struct, forbid_unknown_fields=True):
    """A request's `stipule` field. It can add checks, and never name a file or a model."""

    given: GivenValues = None
    references: ReferenceTable = None
    patient: PatientField = None
    scrub: bool | ScrubOptions | None = None
    ground: GroundOptions | None = None


def loop_for(
    services: Services, mode: Mode, facts: References | None, options: Options | None
) -> Loop:
    """Join the operator's settings and a request's options."""
    settings, options, references = services.settings, options or Options(), facts
    if not isinstance(options.given, dict | None):
        raise wrong_type("stipule.given", "an object", options.given)
    if options.references is not None:
        if facts is not None:
            raise InputError("`stipule.references` can't replace the gateway's --facts")
        check_references(references := options.references)
        for fact_id in references:
            cited_source(references, fact_id)
    attempts = 1 if settings.observe else settings.max_attempts
    given = {**(options.given or {}), **settings.given}
    context = Context(references=references, given=given, max_attempts=attempts)
    gates: list[Gate] = []
    if settings.scrub or options.scrub or options.patient is not None:
        gates.append(ClinicalGate(tables=settings.tables))
        studies = getattr(options.scrub, "evidence", None)
        context = replace(context, patient=options.patient, studies=studies)
    if settings.ground or options.ground:
        gates.append(GroundingGate(**services.scoring))
        context = replace(context, **asdict(options.ground or GroundOptions()))
        if context.evidence is None and facts is None:
            raise InputError("the grounding check needs `stipule.ground.evidence`, a list of texts")
        if context.evidence is None and facts is not None:
            context = replace(context, evidence=[statement(row) for row in facts.values()])
    return Loop(mode, [*gates, *settings.gates], context)


def for_request(loop: Loop, protocol: Protocol, body: Json) -> Loop:
    """Add what the provider's own request says: its system prompt, and if it asks for JSON."""
    given = None
    if loop.mode.spec.givens or loop.mode.input:
        given = dict(loop.context.given or {})
        told = words_in(given.get("system")), protocol.system_prompt(body)
        given["system"] = "\n\n".join(filter(None, told))
    context = replace(loop.context, given=given, wants_json=protocol.wants_json(body))
    return loop._replace(context=context)
