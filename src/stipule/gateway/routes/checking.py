"""The routes that need no model. Each takes a record of the command of the same name."""

import asyncio
from typing import Any

from stipule import clinical, grounding
from stipule.clinical.requests import scrub_arguments
from stipule.gateway.call import JSON, Call
from stipule.gateway.services import Services
from stipule.gateway.wire import to_json
from stipule.runtime.errors import InputError
from stipule.runtime.requests import reply_arguments

# Up to this many characters, the work costs less than handing it to a thread.
_QUICK_TEXT = 1 << 15
_GROUND_OPTIONS = ("query", "goals", "attempt", "max_attempts")


def _is_long(text: object) -> bool:
    return isinstance(text, str) and len(text) > _QUICK_TEXT


def _required(record: dict[str, Any], name: str) -> Any:
    if record.get(name) is None:
        raise InputError(f"the record has no `{name}`")
    return record[name]


async def check(services: Services, call: Call) -> None:
    """Check a reply."""
    record, policy = await call.record(), services.policy.current
    run, given = policy.rules.check, reply_arguments(record, policy.record_defaults)
    result = await asyncio.to_thread(run, **given) if _is_long(given["text"]) else run(**given)
    if result.valid and not result.warnings:
        services.metrics.count_clean(result.mode)
        report = policy.clean_report(result)
    else:
        services.metrics.count(policy.rules._mode(result.mode), result, result)
        report = result.to_dict()
    await call.respond(to_json(_labelled(record, report)), JSON)


async def fix(services: Services, call: Call) -> None:
    """Make the safe edits to a reply."""
    record, policy = await call.record(), services.policy.current
    run, given = policy.rules.fix, reply_arguments(record, policy.record_defaults)
    fixed = await asyncio.to_thread(run, **given) if _is_long(given["text"]) else run(**given)
    await call.answer(_labelled(record, fixed.to_dict()))


async def scrub(services: Services, call: Call) -> None:
    """Run the clinical gate."""
    record = await call.record()
    arguments = scrub_arguments(record, {})
    result = await asyncio.to_thread(clinical.scrub, **arguments, tables=services.settings.tables)
    await call.answer(_labelled(record, result.to_dict()))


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
    await call.answer(_labelled(record, verdict.to_dict()))


async def summaries(services: Services, call: Call) -> None:
    """Check section summaries."""
    record = await call.record()
    checked = await asyncio.to_thread(
        grounding.check_summaries,
        _required(record, "section_summaries"),
        record.get("evidence_mode") or "normal",
        model=services.settings.entailment,
    )
    await call.answer(_labelled(record, checked.to_dict()))


def _labelled(record: dict[str, Any], result: dict[str, Any]) -> dict[str, Any]:
    return {"id": record["id"], **result} if "id" in record else result
