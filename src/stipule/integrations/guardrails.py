"""Check a contract inside a Guardrails AI guard."""

import os
from typing import Any

from guardrails.validator_base import (
    ErrorSpan,
    FailResult,
    PassResult,
    Validator,
    register_validator,
)

from stipule.enforcement.rules import Rules
from stipule.integrations.contract import rules_with, shown
from stipule.io.files import StrPath
from stipule.runtime.errors import InputError

__all__ = ["KeepsContract"]

_OPTIONS = ("blocks", "references", "phase", "finish_reason")


@register_validator(name="stipule/keeps_contract", data_type="string")
class KeepsContract(Validator):
    """Fails on a reply with an error. The guard's `metadata` may hold the options of `check`."""

    override_value_on_pass = True

    def __init__(
        self, mode: str, rules: StrPath | None = None, on_fail: Any = None, **more: Any
    ) -> None:
        # A guard rebuilds its validators from their arguments as JSON, so `rules` is a path.
        path = None if rules is None else os.fspath(rules)
        super().__init__(on_fail=on_fail, mode=mode, rules=path, **more)
        self._mode = mode
        self._rules: Rules = rules_with(mode, path)

    def validate_stream(self, *_: Any, **__: Any) -> Any:
        """Refuse. A guard passes chunks on as valid while a validator waits for the whole."""
        raise InputError(
            "KeepsContract needs the whole reply; call the guard without `stream`, "
            "or use Stipule's `rules.stream`"
        )

    def _validate(self, value: Any, metadata: dict[str, Any]) -> Any:
        options = {name: metadata[name] for name in _OPTIONS if name in (metadata or {})}
        result = self._rules.check(value, self._mode, **options)
        if result.valid:
            text = shown(self._rules, self._mode, value)
            return PassResult() if text == value else PassResult(value_override=text)
        fixed = self._rules.fix(value, self._mode, **options)
        errors = (finding for finding in result.findings if finding.severity == "error")
        return FailResult(
            error_message="\n".join(result.errors),
            fix_value=shown(self._rules, self._mode, fixed.text) if fixed.result.valid else None,
            error_spans=[
                ErrorSpan(start=f.start, end=f.end, reason=f"{f.code}: {f.message}") for f in errors
            ],
        )
