"""What one request's replies are held to: the operator's settings, and its `stipule` field."""

from collections.abc import Collection
from typing import Any, NamedTuple

from stipule.enforcement.loop import Loop, Messages
from stipule.gateway.facts import statement
from stipule.gateway.settings import Settings
from stipule.runtime.context import References, checked_references, cited_source
from stipule.runtime.errors import InputError, did_you_mean, wrong_type
from stipule.runtime.mode import Mode


class Demands(NamedTuple):
    """A mode, a table of references, and the options of each gate that is on."""

    mode: Mode
    references: References | None
    scrub: dict[str, Any] | None
    ground: dict[str, Any] | None

    @property
    def gated(self) -> bool:
        """Whether a gate needs the whole reply."""
        return self.scrub is not None or self.ground is not None

    def loop(self, messages: Messages, max_attempts: int) -> Loop:
        """Begin to enforce one choice."""
        return Loop(
            self.mode, messages, max_attempts, self.references, scrub=self.scrub, ground=self.ground
        )


def read_demands(
    settings: Settings, mode: Mode, facts: References | None, field: object
) -> Demands:
    """Read a `stipule` field. It can add checks, and never name a file or a model."""
    options = _members("stipule", field, ("references", "patient", "scrub", "ground"))
    references = facts
    if "references" in options:
        if facts is not None:
            raise InputError("`stipule.references` can't replace the gateway's --facts")
        references = checked_references(options["references"])
        for fact_id in references:
            cited_source(references, fact_id)
    return Demands(mode, references, _scrub(settings, options), _ground(settings, options, facts))


def _scrub(settings: Settings, options: dict[str, Any]) -> dict[str, Any] | None:
    asked = options.get("scrub", False)
    if asked is False and "patient" not in options and not settings.scrub:
        return None
    given = {} if isinstance(asked, bool) else _members("stipule.scrub", asked, ("evidence",))
    return given | {"patient": options.get("patient"), "tables": settings.tables}


def _ground(
    settings: Settings, options: dict[str, Any], facts: References | None
) -> dict[str, Any] | None:
    if "ground" not in options and not settings.ground:
        return None
    given = _members("stipule.ground", options.get("ground"), ("evidence", "query", "goals"))
    if "evidence" not in given:
        if facts is None:
            raise InputError("the grounding check needs `stipule.ground.evidence`, a list of texts")
        given["evidence"] = [statement(row) for row in facts.values()]
    return given | {"model": settings.entailment}


def _members(name: str, value: object, known: Collection[str]) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise wrong_type(name, "an object", value)
    for member in value:
        if member not in known:
            hint = did_you_mean(member, known) or f"the fields are {', '.join(known)}"
            raise InputError(f"`{name}` has no field {member!r:.60}; {hint}")
    return {member: given for member, given in value.items() if given is not None}
