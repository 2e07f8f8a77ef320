"""The failures that end a request."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

from stipule.runtime.errors import StipuleError

#: Tells the providers' clients that the same request would fail in the same way.
NO_RETRY = {"x-should-retry": "false"}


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


class ErrorDetails(TypedDict):
    """A refused reply has `codes`. An upstream's error keeps its own `message` and `type`."""

    message: Any
    type: Any
    codes: NotRequired[list[str]]


class ErrorData(TypedDict):
    """An error, as OpenAI's clients read it."""

    error: ErrorDetails
