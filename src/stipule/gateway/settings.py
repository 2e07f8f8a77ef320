"""What the operator decides. Nothing in a request can loosen any of it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stipule.clinical import Tables
    from stipule.enforcement.gates import Gate
    from stipule.gateway.reloading import LivePolicy

API_KEY_VARIABLE = "STIPULE_API_KEY"
UPSTREAM_KEY_VARIABLE = "STIPULE_UPSTREAM_KEY"
REDIS_VARIABLE = "STIPULE_REDIS_URL"


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """The options of `stipule serve` for one tenant. The command's help explains each.

    The `tenant` is empty for the options at the top. `tenant_rate` counts all of its clients.
    """

    tenant: str
    tenant_rate: int
    policy: "LivePolicy"
    given: dict[str, Any] = field(repr=False)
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
    model: str | None
    threshold: float | None = None
    weights: str | None = None
    gates: tuple["Gate", ...]
    allowed_fields: frozenset[str]
    audit_log: str | None
    mask_audit_log: bool
    check_timeout: float
    rate_limit: int
    max_body: int
    edit_rules: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerSettings:
    """The options that hold for all tenants."""

    workers: int
    origins: tuple[str, ...]
    trusted_proxies: tuple[str, ...]
    redis_url: str | None = field(repr=False)
    access_log: str | None
