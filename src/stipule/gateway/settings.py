"""What the operator decides. Nothing in a request can loosen any of it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stipule.clinical import Tables
    from stipule.enforcement.gates import Gate
    from stipule.grounding.entailment import Entailment

API_KEY_VARIABLE = "STIPULE_API_KEY"
UPSTREAM_KEY_VARIABLE = "STIPULE_UPSTREAM_KEY"


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """The options of `stipule serve`, whose help explains each."""

    upstream: str | None = field(repr=False)
    upstream_key: str | None = field(repr=False)
    api_key: str | None = field(repr=False)
    upstream_model: str | None
    timeout: float
    max_attempts: int
    early_release: bool
    observe: bool
    scrub: bool
    tables: "Tables | None"
    ground: bool
    entailment: "Entailment | None"
    threshold: float | None = None
    weights: str | None = None
    gates: tuple["Gate", ...]
    allowed_fields: frozenset[str]
    audit_log: str | None
    rate_limit: int
    origins: tuple[str, ...]
    max_body: int
    edit_rules: bool
