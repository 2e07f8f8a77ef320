"""The options with which `enforce` runs the clinical gate and the grounding check."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from stipule.runtime.errors import InputError, did_you_mean, wrong_type

if TYPE_CHECKING:
    from stipule.clinical import ScrubResult
    from stipule.grounding import Verdict

_SCRUB_OPTIONS = ("patient", "evidence", "edit", "tables", "audit_log")
_GROUND_OPTIONS = ("evidence", "query", "goals", "model", "judge")


def _options(name: str, given: object, known: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise wrong_type(name, f"a mapping of {', '.join(known)}", given)
    for key in given:
        if key not in known:
            hint = did_you_mean(str(key), known) or f"the options are {', '.join(known)}"
            raise InputError(f"unknown option {key!r:.40} in `{name}`; {hint}")
    return dict(given)


class Gates:
    """Both gates. Their options are tried at once, so that a mistake costs no call of the model."""

    def __init__(
        self, scrub: bool | Mapping[str, Any] | None, ground: Mapping[str, Any] | None
    ) -> None:
        self._scrub = self._ground = None
        if scrub is not None and scrub is not False:
            from stipule.clinical import scrub as try_scrub

            self._scrub = _options("scrub", {} if scrub is True else scrub, _SCRUB_OPTIONS)
            try_scrub("", **{key: v for key, v in self._scrub.items() if key != "audit_log"})
        if ground is not None:
            from stipule.grounding import ground as try_ground

            self._ground = _options("ground", ground, _GROUND_OPTIONS)
            if "evidence" not in self._ground:
                raise InputError("`ground` needs `evidence`, a list of texts")
            try_ground("", **{key: v for key, v in self._ground.items() if key != "judge"})

    @property
    def any_on(self) -> bool:
        """Whether either gate is on."""
        return self._scrub is not None or self._ground is not None

    def scrub(self, text: str) -> "ScrubResult | None":
        """Run the clinical gate, if it is on."""
        if self._scrub is None:
            return None
        from stipule.clinical import scrub

        return scrub(text, **self._scrub)

    def ground(self, text: str, attempt: int, max_attempts: int) -> "Verdict | None":
        """Run the grounding check, if it is on."""
        if self._ground is None:
            return None
        from stipule.grounding import ground

        return ground(text, attempt=attempt, max_attempts=max_attempts, **self._ground)
