"""The failures that end a request."""

from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from stipule.runtime.errors import StipuleError

#: Tells the providers' clients that the same request would fail in the same way.
NO_RETRY = {"x-should-retry": "false"}


@dataclass(eq=False)
class ApiError(StipuleError):
    """A request ends with this status. `details` joins the error object."""

    status: int
    kind: str
    message: str
    headers: dict[str, str] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)


class ErrorDetails(TypedDict):
    """A refused reply has `codes`. An upstream's error keeps its own `message` and `type`."""

    message: Any
    type: Any
    codes: NotRequired[list[str]]


class ErrorData(TypedDict):
    """An error, as OpenAI's clients read it."""

    error: ErrorDetails
