"""Turn the `scrub` and `ground` options of `enforce` into gates, and what those must know."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from stipule.enforcement.gates import Gate
from stipule.io.validation import read
from stipule.runtime.context import Context


class _Scrub(msgspec.Struct, forbid_unknown_fields=True):
    patient: Any = None
    evidence: Any = None
    edit: bool = True
    tables: Any = None
    audit_log: Any = None


class _Ground(msgspec.Struct, forbid_unknown_fields=True):
    evidence: Any = None
    query: Any = None
    goals: Any = None
    model: Any = None
    judge: Any = None
    threshold: Any = None
    weights: Any = None


def builtin_gates(
    context: Context, scrub: bool | Mapping[str, Any] | None, ground: Mapping[str, Any] | None
) -> tuple[list[Gate], Context]:
    """Give the gates that are on, each imported only then, and the context with their inputs."""
    gates: list[Gate] = []
    if scrub is not None and scrub is not False:
        from stipule.enforcement.gates.clinical import ClinicalGate

        clinical = read(_Scrub, {} if scrub is True else scrub, "scrub")
        gates.append(ClinicalGate(clinical.edit, clinical.tables, clinical.audit_log))
        context = replace(context, patient=clinical.patient, studies=clinical.evidence)
    if ground is not None:
        from stipule.enforcement.gates.grounding import GroundingGate

        given = read(_Ground, ground, "ground")
        gates.append(GroundingGate(given.model, given.judge, given.threshold, given.weights))
        context = replace(context, evidence=given.evidence, query=given.query, goals=given.goals)
    return gates, context
