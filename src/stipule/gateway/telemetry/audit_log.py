"""`--audit-log`: a line for each attempt, from which the attempt can be checked again."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from typing import Any

from stipule.audit.replies import LOG_FORMAT
from stipule.enforcement.loop import Loop
from stipule.enforcement.outcome import Attempt
from stipule.gateway import log
from stipule.gateway.errors import ApiError
from stipule.gateway.settings import Settings
from stipule.io.appending import append_lines
from stipule.io.json import to_json
from stipule.runtime.calls import written_calls
from stipule.runtime.characters import plain
from stipule.runtime.context import cited_source
from stipule.runtime.errors import InputError
from stipule.runtime.repair.fixing import masked

_OPENING = b'{"stipule_log":'


def attempt_record(
    attempt: Attempt, loop: Loop, request: str, choice: int, number: int, settings: Settings
) -> dict[str, Any]:
    """Describe an attempt. `valid` and `codes` are of the text as the model wrote it."""
    result, references = attempt.original, loop.context.references
    errors_first = sorted(result.findings, key=lambda finding: finding.severity)
    record: dict[str, Any] = {
        "stipule_log": LOG_FORMAT,
        "id": f"{request}-{choice}-{number}",
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "mode": result.mode,
        "text": attempt.generated,
        "finish_reason": attempt.finish_reason,
        "request": request,
        "choice": choice,
        "attempt": number,
        "phase": result.phase,
        "rules_hash": result.rules_hash,
        "valid": result.valid,
        "codes": list(dict.fromkeys(finding.code for finding in errors_first)),
        "accepted": attempt.valid,
    }
    for gate, review in loop.reviews_of(attempt):
        record.setdefault(gate.name, gate.status(review))
    record |= _request_fields(attempt, loop, settings.mask_audit_log)
    if references is not None:
        text = plain(attempt.generated)
        record["references"] = {
            fact_id: dict(zip(("title", "url"), cited_source(references, fact_id), strict=True))
            for fact_id in references
            if fact_id in text
        }
    return record | {"tenant": settings.tenant} if settings.tenant else record


def _request_fields(attempt: Attempt, loop: Loop, masks: bool) -> dict[str, Any]:
    """Give the calls and the given values. With `masks`, mask them and the text."""
    mode, context = loop.mode, loop.context
    given = {name: (context.given or {}).get(name) for name, _ in mode.spec.givens}
    fields: dict[str, Any] = {"tool_calls": list(attempt.generated_calls), "given": given}
    if masks:
        mask = partial(masked, mode, context=context)
        calls = written_calls(attempt.generated_calls)
        fields["tool_calls"] = [
            {"name": mask(name), "arguments": mask(text)} for name, text in calls
        ]
        for name, value in given.items():
            listed = value if isinstance(value, list) else [] if value is None else [value]
            given[name] = [each for each in listed if mask(str(each)) == str(each)]
        fields |= {"text": mask(attempt.generated), "masked": True}
    return {name: value for name, value in fields.items() if value or name == "text"}


class AuditLog:
    """The file is opened for each write, so it can be rotated by moving it."""

    def __init__(self, path: str) -> None:
        self._path = path
        # A thread of its own, so that no reply waits behind a slow gate to be logged.
        self._writer = ThreadPoolExecutor(1)
        append_lines(path, b"", _OPENING)

    async def append(self, record: dict[str, Any], is_required: bool) -> None:
        """Return once the record is on the disk. A client that leaves can't stop the write."""
        try:
            write = self._writer.submit(append_lines, self._path, to_json(record) + b"\n", _OPENING)
            await asyncio.shield(asyncio.wrap_future(write))
        except InputError as error:
            log.error("%s", error)
            if is_required:
                raise ApiError(503, "audit_log_failed", "cannot write the audit log") from None

    async def is_writable(self) -> bool:
        """Tell whether a record could be written now."""
        try:
            await asyncio.wrap_future(self._writer.submit(append_lines, self._path, b"", _OPENING))
            return os.statvfs(self._path).f_bavail > 0
        except (InputError, OSError):
            return False
