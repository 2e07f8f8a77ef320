"""Find the replies in a log's record: our own shape, a provider's, or one that options describe."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from stipule.audit.logs import batches, find_logs
from stipule.enforcement.requests import ReplyRequest
from stipule.io.json import parse_json
from stipule.io.tables import column_name
from stipule.protocols.chat_completions import CHAT_COMPLETIONS
from stipule.protocols.messages import MESSAGES
from stipule.protocols.responses import RESPONSES
from stipule.runtime.calls import read_calls
from stipule.runtime.context import Context
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode

LOG_FORMAT = 1
_SECONDS_A_DAY = 86_400
_EARLIEST_IN_SECONDS = 1e8  # a smaller number may be a spreadsheet's count of days
_LATEST_IN_SECONDS = 1e11  # a larger number counts milliseconds, or something finer
_JSON_CELLS = ("blocks", "references", "patient", "evidence", "phase", "given", "tool_calls")
_REQUEST_OPTIONS = frozenset(("blocks", "references", "phase", "given", "tool_calls", "role"))
_OTHER_OPTIONS = _REQUEST_OPTIONS - {"blocks"}
_TEXT_OR_NONE = (str, type(None))
_PROTOCOLS = (RESPONSES, MESSAGES, CHAT_COMPLETIONS)


class Fields(NamedTuple):
    """Where a record keeps each thing. A dot reaches into objects and lists: `output.0.text`."""

    text: str = "text"
    mode: str = "mode"
    id: str = "id"
    time: str = "time"

    @classmethod
    def named(cls, options: dict[str, Any]) -> "Fields":
        """Take `text_field` and the like out of a command's options."""
        return cls(*(options.pop(f"{name}_field") for name in cls._fields))


class LoggedReply(msgspec.Struct, frozen=True):
    """One reply. `text` is None where the model only called a tool, or refused."""

    text: str | None
    mode: Any
    id: Any
    time: Any
    finish_reason: Any
    record: Mapping[str, Any]
    tool_calls: Any = None

    def option(self, name: str) -> Any:
        """Give one of the record's own options. A table's cell holds it as JSON."""
        value = self.record.get(name)
        if isinstance(value, str) and name in _JSON_CELLS:
            value = value.strip()
            return parse_json(value, name) if value[:1] in "[{123" and value else value or None
        return value

    def read(self, engine: Engine, mode: str | None, usual: Context) -> tuple[Mode, str, Context]:
        """Read the reply as a record of `check`. A usual phase takes the logged one's place."""
        if not (self.mode or mode):
            raise InputError("the record has no mode; give --mode or --mode-field")
        fields = {
            "text": self.text or "",
            "finish_reason": self.finish_reason,
            "phase": usual.phase,
        }
        fields["tool_calls"] = self.tool_calls or None
        for name in _REQUEST_OPTIONS.intersection(self.record):
            fields[name] = fields.get(name) or self.option(name)
        request = ReplyRequest.read(fields | {"mode": str(self.mode) if self.mode else None})
        found, context = request.mode_in(engine, mode), request.context(usual)
        if found.spec.givens or context.given is not None or context.tool_calls is not None:
            context = self._as_needed(found, context)
        return found, request.text, context

    def setting(self) -> tuple[str | None, str | None] | None:
        """Give the mode and the finish reason, if `read` would find nothing else but blocks."""
        mode, reason, blocks = self.mode, self.finish_reason, self.record.get("blocks")
        is_plain = type(mode) in _TEXT_OR_NONE and type(reason) in _TEXT_OR_NONE
        if is_plain and not self.tool_calls and _OTHER_OPTIONS.isdisjoint(self.record):
            return (mode, reason) if blocks is None or type(blocks) is dict else None
        return None

    def _as_needed(self, mode: Mode, context: Context) -> Context:
        """Add the logged system prompt. A log's own fields matter only to rules that read them."""
        given, calls = context.given if mode.spec.givens else None, context.tool_calls
        if mode.spec.givens and isinstance(given, dict | None):
            told = max((each.system_prompt(_body(self.record)) for each in _PROTOCOLS), key=len)
            if told or "messages" in self.record:
                given = {**(given or {}), "system": told or (given or {}).get("system", "")}
        try:
            if calls is not None and not mode.reads_calls:
                read_calls(calls)
        except InputError:
            calls = None
        return replace(context, given=given, tool_calls=calls)

    def is_idle(self, mode: str | None) -> bool:
        """Tell whether there is nothing to check: no text, and no calls that have a mode."""
        return self.text is None and not (self.tool_calls and (self.mode or mode))

    def for_gates(self, context: Context) -> Context:
        """Add what the record holds for the gates. Its `evidence` has both texts and studies."""
        evidence = self.option("evidence")
        items = evidence if isinstance(evidence, list) else [] if evidence is None else [evidence]
        return replace(
            context,
            patient=self.option("patient"),
            studies=[item for item in items if _is_study(item)],
            evidence=[item for item in items if not _is_study(item)] or None,
            query=self.option("query") or None,
        )


def _is_study(item: object) -> bool:
    """Tell a record for the clinical gate from a text, a passage or a tool's result."""
    return isinstance(item, dict) and "subject" in item and "level" in item


def _field(record: Any, path: str) -> Any:
    if (value := record.get(path)) is not None:
        return value
    if not path.isidentifier() or not path.islower():
        if (value := record.get(column_name(path))) is not None:
            return value
        for key in path.split("."):
            if isinstance(record, list) and key.isdecimal() and int(key) < len(record):
                record = record[int(key)]
            else:
                record = record.get(key) if isinstance(record, dict) else None
        return record
    return None


def _body(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Find the provider's answer in a line of a batch's output, or else take the record for it."""
    found = (_field(record, path) for path in ("response.body", "response", "result.message"))
    return next((body for body in found if isinstance(body, dict) and body), record)


def replies_in(record: Mapping[str, Any], fields: Fields) -> list[LoggedReply]:
    """List a record's replies: one, or each choice of a completion, or each turn of a chat."""
    if record.get("stipule_log", LOG_FORMAT) not in (LOG_FORMAT, None):
        raise InputError("this log has a later format; upgrade Stipule to read it")
    text, mode, name, time = map(record.get, fields)
    if not (text and mode and name and time):
        text, mode, name, time = [record.get(path) or _field(record, path) for path in fields]
    if text is None and isinstance(record.get("response"), str):
        text = record["response"]  # any `messages` beside it are only the history
    if isinstance(text, str):
        return [LoggedReply(text, mode, name, time, record.get("finish_reason") or None, record)]
    # A response's `text` holds the format that was asked for.
    if text is not None and not (isinstance(text, dict) and "output" in record):
        raise InputError(f"`{fields.text}` must be a string, not {type(text).__name__}")

    body = _body(record)
    has_failed = _field(record, "result.type") in ("errored", "canceled", "expired")
    if has_failed or (not body.get("choices") and (record.get("error") or body.get("error"))):
        raise InputError("the request failed, so there is no reply")
    if not (turns := next(filter(None, (each.logged_turns(body) for each in _PROTOCOLS)), None)):
        raise InputError(f"the record has no `{fields.text}`; name its field with --text-field")
    mode = mode or _field(body, "metadata.mode")
    name = (record.get("custom_id") if fields.id == "id" else None) or name or body.get("id")
    time = time or body.get("created") or body.get("created_at")
    return [
        LoggedReply(turn.text, mode, name, time, turn.finish_reason, record, turn.tool_calls)
        for turn in turns
    ]


@lru_cache(maxsize=4096)
def _unix_day(days: float) -> str:
    return datetime.fromtimestamp(days * _SECONDS_A_DAY, UTC).date().isoformat()


def day_of(time: Any) -> str | None:
    """Give the UTC day of an ISO 8601 or Unix time. Other spellings may be ambiguous."""
    if type(time) is int and _EARLIEST_IN_SECONDS < time < _LATEST_IN_SECONDS:
        return _unix_day(time // _SECONDS_A_DAY)
    try:
        if isinstance(time, str):
            # The commonest spelling starts with its day, and takes a third of the time so.
            if time[4:11:3] == "--T" and time[-1] == "Z" and datetime.fromisoformat(time):
                return time[:10]
            time = time.strip()
            is_unix = len(time) > 8 and time.replace(".", "", 1).isdigit()
            time = float(time) if is_unix else datetime.fromisoformat(time.replace("/", "-"))
        if type(time) in (int, float) and time > _EARLIEST_IN_SECONDS:
            while _LATEST_IN_SECONDS < time < 1e20:
                time /= 1000
            return _unix_day(time // _SECONDS_A_DAY)
        if isinstance(time, datetime):
            time = (time.astimezone(UTC) if time.tzinfo else time).date()
    except (ValueError, OverflowError, OSError):
        return None
    return time.isoformat() if isinstance(time, date) else None


def read_replies(
    patterns: Sequence[str], fields: Fields
) -> Iterator[tuple[str, int, LoggedReply | InputError]]:
    """Give every reply in some logs, or why a record has none, with its file and line."""
    for path in find_logs(patterns):
        for batch, _ in batches(path, fields.text):
            for line, record, error in batch.records():
                try:
                    found: Sequence[LoggedReply | InputError]
                    found = [InputError(error)] if error else replies_in(record, fields)
                except InputError as problem:
                    found = [problem]
                yield from ((path, line, reply) for reply in found)
