"""What one request's replies are held to: the operator's settings, and its `stipule` field."""

from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from stipule.clinical.requests import PatientField, StudiesField
from stipule.enforcement.gates import Gate
from stipule.enforcement.gates.options import builtin_gates
from stipule.enforcement.requests import ReferenceTable
from stipule.gateway.facts import statement
from stipule.gateway.settings import Settings
from stipule.grounding.requests import EvidenceField, GoalsField
from stipule.runtime.context import Context, References, check_references, cited_source
from stipule.runtime.errors import InputError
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

    references: ReferenceTable = None
    patient: PatientField = None
    scrub: bool | ScrubOptions | None = None
    ground: GroundOptions | None = None


class Checks(NamedTuple):
    """The arguments of a `Loop`."""

    mode: Mode
    gates: list[Gate]
    context: Context


def checks_for(
    settings: Settings, mode: Mode, facts: References | None, options: Options | None
) -> Checks:
    """Join the operator's settings and a request's options."""
    options, references = options or Options(), facts
    if options.references is not None:
        if facts is not None:
            raise InputError("`stipule.references` can't replace the gateway's --facts")
        check_references(references := options.references)
        for fact_id in references:
            cited_source(references, fact_id)
    scrub: dict[str, Any] | None = None
    if settings.scrub or options.scrub or options.patient is not None:
        studies = getattr(options.scrub, "evidence", None)
        scrub = {"patient": options.patient, "evidence": studies, "tables": settings.tables}
    ground: dict[str, Any] | None = None
    if settings.ground or options.ground:
        ground = asdict(options.ground or GroundOptions()) | {"model": settings.entailment}
        ground |= {"threshold": settings.threshold, "weights": settings.weights}
        if ground["evidence"] is None and facts is None:
            raise InputError("the grounding check needs `stipule.ground.evidence`, a list of texts")
        if ground["evidence"] is None and facts is not None:
            ground["evidence"] = [statement(row) for row in facts.values()]
    attempts = 1 if settings.observe else settings.max_attempts
    gates, context = builtin_gates(
        Context(references=references, max_attempts=attempts), scrub, ground
    )
    return Checks(mode, [*gates, *settings.gates], context)
