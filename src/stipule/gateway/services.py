"""What lives as long as the server, and every route may use."""

from stipule.gateway.audit_log import AuditLog
from stipule.gateway.errors import ApiError
from stipule.gateway.guard import RateLimit
from stipule.gateway.metrics import Metrics
from stipule.gateway.proxy.upstream import Upstream
from stipule.gateway.reloading import LivePolicy
from stipule.gateway.settings import Settings


class Services:
    """Building it fails at once if the audit log can't be written."""

    def __init__(self, settings: Settings, policy: LivePolicy) -> None:
        self.settings, self.policy = settings, policy
        self.metrics = Metrics(policy)
        self.rate_limit = RateLimit(settings.rate_limit)
        self.audit_log = AuditLog(settings.audit_log) if settings.audit_log else None
        self.upstream = Upstream(settings.upstream, settings) if settings.upstream else None

    def needed_upstream(self) -> Upstream:
        """Give the upstream, for a route that does not exist without one."""
        if self.upstream is None:
            raise ApiError(404, "no_upstream", "this route needs a model: pass --upstream URL")
        return self.upstream
