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

from stipule.enforcement.loading import load
from stipule.enforcement.rules import engine_of
from stipule.io.files import StrPath
from stipule.runtime.errors import InputError
from stipule.runtime.repair.blocks import without_thoughts

__all__ = ["KeepsContract"]

_OPTIONS = ("blocks", "references", "phase", "finish_reason", "given", "tool_calls")


@register_validator(name="stipule/keeps_contract", data_type="string")
class KeepsContract(Validator):
    """Fails on a reply with an error. The guard's `metadata` may hold the options of `check`."""

    override_value_on_pass = True

    def __init__(
        self,
        mode: str,
        rules: StrPath | None = None,
        on_fail: Any = None,
        role: str = "assistant",
        **more: Any,
    ) -> None:
        # A guard rebuilds its validators from their arguments as JSON, so `rules` is a path.
        path = None if rules is None else os.fspath(rules)
        super().__init__(on_fail=on_fail, mode=mode, rules=path, role=role, **more)
        self._rules, self._mode, self._role = load(path), mode, role
        engine_of(self._rules).mode(mode).for_role(role)  # fail at set-up, not on the first reply

    def validate_stream(self, *_: Any, **__: Any) -> Any:
        """Refuse. A guard passes chunks on as valid while a validator waits for the whole."""
        raise InputError(
            "KeepsContract needs the whole reply; call the guard without `stream`, "
            "or use Stipule's `rules.stream`"
        )

    def _validate(self, value: Any, metadata: dict[str, Any]) -> Any:
        options = {name: metadata[name] for name in _OPTIONS if name in (metadata or {})}
        options["role"] = self._role
        result = self._rules.check(value, self._mode, **options)
        if result.valid:
            text = self._shown(value)
            return PassResult() if text == value else PassResult(value_override=text)
        fixed = self._rules.fix(value, self._mode, **options)
        # A guard takes back only the text, so a call that needs an edit stays a failure.
        calls = list(options.get("tool_calls") or ())
        is_mended = fixed.result.valid and list(fixed.tool_calls or ()) == calls
        errors = (finding for finding in result.findings if finding.severity == "error")
        return FailResult(
            error_message="\n".join(result.errors),
            fix_value=self._shown(fixed.text) if is_mended else None,
            error_spans=[
                ErrorSpan(start=f.start, end=f.end, reason=f"{f.code}: {f.message}") for f in errors
            ],
        )

    def _shown(self, text: str) -> str:
        """Give a valid reply without its reasoning, which no rule has checked."""
        mode = engine_of(self._rules).mode(self._mode)
        return without_thoughts(mode, text) if self._role == "assistant" else text
