"""Failures, in the form that OpenAI's clients read."""

from collections.abc import Mapping
from typing import Any

from stipule.runtime.errors import StipuleError


class ApiError(StipuleError):
    """A request ends with this status. `details` joins the error object."""

    def __init__(
        self,
        status: int,
        kind: str,
        message: str,
        *,
        headers: Mapping[str, str] | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.kind = status, kind
        self.headers, self.details = dict(headers or {}), dict(details or {})

    def to_dict(self) -> dict[str, Any]:
        """Give the body of the response, or of a stream's last event."""
        error = {"message": str(self), "type": self.kind, "param": None, "code": self.kind}
        return {"error": error | self.details}


class UnreadableReplyError(ApiError):
    """The upstream answered in a shape that can't be checked. `fault` never quotes it."""

    def __init__(self, fault: str) -> None:
        message = f"the upstream's reply cannot be checked: {fault}"
        super().__init__(502, "upstream_unreadable", message)
