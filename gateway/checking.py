"""The routes that need no model. Each takes a record of the command of the same name."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from stipule import clinical, grounding
from stipule.clinical.requests import scrub_arguments
from stipule.gateway.call import Call
from stipule.gateway.services import Services
from stipule.runtime.errors import InputError
from stipule.runtime.requests import reply_arguments

T = TypeVar("T")

# Up to this many characters, the work costs less than handing it to a thread.
_QUICK_TEXT = 1 << 15
_GROUND_OPTIONS = ("query", "goals", "attempt", "max_attempts")


async def _run(work: Callable[..., T], arguments: dict[str, Any]) -> T:
    if isinstance(arguments["text"], str) and len(arguments["text"]) > _QUICK_TEXT:
        return await asyncio.to_thread(work, **arguments)
    return work(**arguments)


def _required(record: dict[str, Any], name: str) -> Any:
    if record.get(name) is None:
        raise InputError(f"the record has no `{name}`")
    return record[name]


async def check(services: Services, call: Call) -> None:
    """Check a reply."""
    record, policy = await call.record(), services.policy.current
    result = await _run(policy.rules.check, reply_arguments(record, policy.record_defaults))
    services.metrics.count(policy.rules._mode(result.mode), result, result)
    await _answer(call, record, result.to_dict())


async def fix(services: Services, call: Call) -> None:
    """Make the safe edits to a reply."""
    record, policy = await call.record(), services.policy.current
    fixed = await _run(policy.rules.fix, reply_arguments(record, policy.record_defaults))
    await _answer(call, record, fixed.to_dict())


async def scrub(services: Services, call: Call) -> None:
    """Run the clinical gate."""
    record = await call.record()
    arguments = scrub_arguments(record, {})
    result = await asyncio.to_thread(clinical.scrub, **arguments, tables=services.settings.tables)
    await _answer(call, record, result.to_dict())


async def ground(services: Services, call: Call) -> None:
    """Check a response against its evidence."""
    record = await call.record()
    verdict = await asyncio.to_thread(
        grounding.ground,
        _required(record, "response"),
        _required(record, "evidence"),
        **{name: record.get(name) for name in _GROUND_OPTIONS},
        model=services.settings.entailment,
    )
    await _answer(call, record, verdict.to_dict())


async def summaries(services: Services, call: Call) -> None:
    """Check section summaries."""
    record = await call.record()
    checked = await asyncio.to_thread(
        grounding.check_summaries,
        _required(record, "section_summaries"),
        record.get("evidence_mode") or "normal",
        model=services.settings.entailment,
    )
    await _answer(call, record, checked.to_dict())


async def _answer(call: Call, record: dict[str, Any], result: dict[str, Any]) -> None:
    await call.answer({"id": record["id"], **result} if "id" in record else result)
