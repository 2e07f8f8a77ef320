"""The exceptions that Stipule raises."""

from collections.abc import Iterable

from stipule.runtime.program import MAX_TEXT_BYTES


class StipuleError(Exception):
    """The base of every error that Stipule raises."""


class InputError(StipuleError, ValueError):
    """An argument, record or file is not what the call takes."""


class UnknownModeError(InputError):
    """The rules have no mode of that name."""


class BundleError(StipuleError):
    """A compiled bundle is damaged, or comes from a newer release."""


class StaleBundleError(BundleError):
    """A bundle is whole, but its native parts were built for another release or platform."""


def closest(name: str, known: Iterable[str]) -> str:
    """Give the known name that is closest to `name`, or an empty string."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name[:100].casefold(), by_folded, n=1)
    return by_folded[close[0]] if close else ""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Suggest the known name that is closest to `name`, or return an empty string."""
    return (close := closest(name, known)) and f"did you mean `{close}`?"


def wrong_type(name: str, expected: str, value: object) -> InputError:
    """Build the error for an argument of the wrong type."""
    return InputError(f"`{name}` must be {expected}, not {type(value).__name__}")


def missing_extra(feature: str, extra: str) -> StipuleError:
    """Build the error for a feature whose optional dependencies are not installed."""
    return StipuleError(
        f'{feature} needs the extra `{extra}`; in a clone: pip install ".[{extra}]"'
    )


def too_long() -> InputError:
    """Build the error for a reply that is past the limit."""
    return InputError(f"the reply is over the limit of {MAX_TEXT_BYTES >> 20} MB")


def out_of_memory() -> StipuleError:
    """Build the error for a reply that the kernel has no room for."""
    return StipuleError("there is not enough memory to check this reply")
