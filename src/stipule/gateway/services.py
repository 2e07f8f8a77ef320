"""What lives as long as the server: each tenant's `Services`, and the `Site` that has them all."""

import os
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from stipule.gateway.errors import ApiError
from stipule.gateway.heavy import HeavyPool
from stipule.gateway.proxy.upstream import Upstream
from stipule.gateway.settings import ServerSettings, Settings
from stipule.gateway.shared import Shared
from stipule.gateway.telemetry.access_log import AccessLog
from stipule.gateway.telemetry.audit_log import AuditLog
from stipule.gateway.telemetry.metrics import Metrics, Registry
from stipule.gateway.telemetry.tracing import Tracing
from stipule.grounding.scorer import Scorer


class Services:
    """One tenant's. A request gets those that its key chooses, and has no way to any others."""

    def __init__(self, settings: Settings, site: "Site") -> None:
        self.settings, self.policy = settings, settings.policy
        self.metrics = Metrics(site.registry, settings.tenant)
        self.audit_log = AuditLog(settings.audit_log) if settings.audit_log else None
        self.upstream = Upstream(settings, site.shared.local) if settings.upstream else None
        # Two pools, so that no reply waits behind a route that only reports.
        self.for_replies, self.for_reports = (HeavyPool(settings.check_timeout) for _ in range(2))
        self.scoring: dict[str, Any] = {}

    def load_model(self) -> None:
        """Load what grounding needs. Workers do it, since a model's threads survive no fork."""
        given = self.settings
        model = Scorer(given.model, given.threshold, given.weights).model
        self.scoring = {"model": model, "threshold": given.threshold, "weights": given.weights}

    def needed_upstream(self) -> Upstream:
        """Give the upstream, for a route that does not exist without one."""
        if self.upstream is None:
            raise ApiError(404, "no_upstream", "this route needs a model: pass --upstream URL")
        return self.upstream

    async def obstacle(self) -> str | None:
        """Name what keeps every reply from being delivered."""
        if self.audit_log and not self.settings.observe and not await self.audit_log.is_writable():
            return "audit_log_failed"
        return "upstream_unreachable" if self.upstream and await self.upstream.is_down() else None


class Site:
    """Building it fails at once if a log can't be written. Workers share the files in `folder`."""

    def __init__(self, settings: ServerSettings, tenants: Sequence[Settings], folder: str | None):
        self.settings, self.tracing = settings, Tracing()
        windows = os.path.join(folder, "windows") if folder else ":memory:"
        self.shared = Shared(windows, settings.redis_url)
        self.registry = Registry(folder, by_tenant=any(each.tenant for each in tenants))
        #: For requests that are refused before they have a tenant.
        self.metrics = Metrics(self.registry, "")
        self.access_log = AccessLog(settings.access_log) if settings.access_log else None
        self.tenants = [Services(each, self) for each in tenants]
        # By digest, so that the time of a look-up says nothing of a key.
        keys = ((each.settings.api_key, each) for each in self.tenants)
        self.by_key = {sha256(key.encode()).digest(): each for key, each in keys if key}
