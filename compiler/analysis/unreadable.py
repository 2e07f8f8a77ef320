"""Add the checks by which a rule on JSON's members fires where there is no JSON to read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from stipule.compiler.analysis.lower import REPLY, negation
from stipule.compiler.ir import Check, Op, walk
from stipule.runtime.operations import SPANS
from stipule.runtime.program import JsonKind, PartKind

_PATHS = ("MEMBER", "KEYS", "ITEMS")
_NO_OBJECT = negation(Op("IS_JSON", JsonKind.OBJECT))
_NO_JSON = negation(Op("IS_JSON", JsonKind.JSON))
_OF_A_CALL = (
    (PartKind.TEXT, "The arguments of "),
    (PartKind.MATCH, None),
    (PartKind.TEXT, " are not a JSON object, so this rule cannot read them"),
)
_OF_THE_REPLY = ((PartKind.TEXT, "The reply is not JSON, so this rule cannot read it"),)


def implied_checks(checks: Sequence[Check]) -> list[Check]:
    """Give one check for each tool whose members are read, and one for the reply."""
    implied: dict[object, Check] = {}
    for check in checks:
        ops = list(walk(check.units, check.filter, check.test))
        base = replace(check, filter=None, each_text="", implied=True)
        for call in _calls_read(ops):
            implied[call.operands[0]] = replace(
                base,
                units=call,
                test=_NO_OBJECT,
                message=_OF_A_CALL,
                text="require is object (of each call whose members are read)",
            )
        reads_reply = any(op.name in _PATHS and op.inner[0] is REPLY for op in ops)
        on_reply = check.units is REPLY
        if reads_reply and not (on_reply and _asks_for_json(check.filter, check.test)):
            implied[check.filter if on_reply else None] = replace(
                base,
                units=REPLY,
                filter=check.filter if on_reply else None,
                test=_NO_JSON,
                message=_OF_THE_REPLY,
                text="require is json (since the reply's members are read)",
            )
    return list(implied.values())


def _calls_read(ops: list[Op]) -> Iterator[Op]:
    asks_for_keys = any(op.name == "HAS_KEYS" for op in ops)
    paths = [op for op in ops if op.name in _PATHS and op.in_calls]
    return (op for op in (ops if asks_for_keys else walk(*paths)) if op.is_call)


def _asks_for_json(*conditions: Op | None) -> bool:
    values = [op for op in conditions if op and op.type != SPANS]
    return any(op.name == "IS_JSON" or _asks_for_json(*op.inner) for op in values)
