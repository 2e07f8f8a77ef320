"""The OpenAPI description of the public routes."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from stipule.grounding import verdict_schema
from stipule.runtime.spec import LAST_PHASE

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_WHOLE: Schema = {"type": "integer"}
_FLAG: Schema = {"type": "boolean"}
_ANY_OBJECT: Schema = {"type": "object"}


def _object(required: str = "", /, **members: Schema) -> Schema:
    return {"type": "object", "required": required.split(), "properties": members}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _one_of(*names: str) -> Schema:
    return {"type": "string", "enum": list(names)}


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


_TEXTS = _list(_TEXT)
_COUNT = _WHOLE | {"minimum": 1}
_REFERENCES = _ANY_OBJECT | {"additionalProperties": _object(title=_TEXT, url=_TEXT)}
_STUDIES = _list(_object("subject level", subject=_TEXT, level=_TEXT))
_GROUNDS = {
    "evidence": _TEXTS,
    "query": _TEXT,
    "goals": _list(_object("text", id=_TEXT, text=_TEXT)),
}
_EDITS = _list(_object(code=_TEXT, before=_TEXT, after=_TEXT, start=_WHOLE, end=_WHOLE))
_TURNS = _list(_object("role content", role=_one_of("system", "user", "assistant"), content=_TEXT))
_FINDING = _object(
    "code severity message start end line column",
    code=_TEXT,
    severity=_one_of("error", "warning"),
    message=_TEXT,
    path=_TEXT,
    **dict.fromkeys(("start", "end", "line", "column"), _WHOLE),
)
_SCHEMAS = {
    "Error": _object("error", error=_object("message type", message={}, type={}, codes=_TEXTS)),
    "Result": _object(
        "valid mode errors warnings findings phase rules_hash",
        valid=_FLAG,
        mode=_TEXT,
        errors=_TEXTS,
        warnings=_TEXTS,
        findings=_list(_FINDING),
        phase=_WHOLE,
        rules_hash=_TEXT,
    ),
    "Patient": _object(
        age_years={"type": "number", "minimum": 0},
        pregnant=_FLAG,
        conditions=_TEXTS,
        medications=_TEXTS,
        allergies=_TEXTS,
    )
    | {"additionalProperties": False},
    "Options": _object(
        references=_REFERENCES,
        patient=_named("Patient"),
        scrub={"anyOf": [_FLAG, _object(evidence=_STUDIES)]},
        ground=_object(**_GROUNDS),
    )
    | {"additionalProperties": False},
}
_SECTION = _object(
    "section_summary_text",
    section_title=_TEXT,
    section_text=_TEXT,
    section_summary_text=_TEXT,
    key_points=_TEXTS,
)


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _operation(summary: str, content: Schema, **more: Any) -> Schema:
    responses = {
        "200": {"description": "Success.", "content": content},
        "default": {"description": "An error, as OpenAI's.", "content": _json(_named("Error"))},
    }
    return {"summary": summary, "responses": responses, **more}


def _post(summary: str, takes: Schema, gives: Schema, **more: Any) -> Schema:
    body = {"required": True, "content": _json(takes)}
    return {"post": _operation(summary, _json(gives), requestBody=body, **more)}


def _model_paths(mode: Schema) -> Schema:
    completions = _post(
        "OpenAI's chat completions, enforced. A reply that can't be repaired gives 422.",
        _object(
            "messages",
            model=_TEXT,
            messages=_list(_object("role", role=_TEXT, content={})) | {"minItems": 1},
            stream=_FLAG,
            stipule=_named("Options"),
        ),
        _object("choices", choices=_list(_object(message=_ANY_OBJECT, stipule=_ANY_OBJECT))),
        parameters=[{"name": "X-Stipule-Mode", "in": "header", "schema": mode}],
    )
    completions["post"]["responses"]["200"]["content"]["text/event-stream"] = {}
    setting = dict.fromkeys(("user", "persona", "disease", "goal", "eiContext"), _TEXT)
    return {
        "/v1/chat/completions": completions,
        "/v1/models": {"get": _operation("The upstream's models.", _json(_ANY_OBJECT))},
        "/chat": _post(
            "One enforced turn, from `user` and `history`, or from `messages`.",
            _object(
                mode=mode, history=_TURNS, messages=_TURNS, stipule=_named("Options"), **setting
            ),
            _object("reply coach validation", reply=_TEXT, coach={}, validation=_named("Result")),
        ),
    }


def _checking_paths(mode: Schema) -> Schema:
    reply = _object(
        "text",
        text=_TEXT,
        mode=mode,
        blocks=_ANY_OBJECT,
        references=_REFERENCES,
        phase=_COUNT | {"maximum": LAST_PHASE},
        finish_reason=_TEXT,
    )
    fixed = _object("text edits result", text=_TEXT, edits=_EDITS, result=_named("Result"))
    scrubbed = _object(
        "status text modifications contraindications unchecked complete warnings",
        status=_one_of("passed", "modified", "flagged", "blocked"),
        text=_TEXT,
        modifications=_EDITS,
        contraindications=_list(_ANY_OBJECT),
        unchecked=_TEXTS,
        complete=_FLAG,
        warnings=_TEXTS,
    )
    return {
        "/v1/check": _post("Check a reply.", reply, _named("Result")),
        "/v1/fix": _post("Make the safe edits to a reply.", reply, fixed),
        "/v1/scrub": _post(
            "Run the clinical gate.",
            _object("text", text=_TEXT, patient=_named("Patient"), evidence=_STUDIES),
            scrubbed,
        ),
        "/v1/ground": _post(
            "Check a response against its evidence.",
            _object(
                "response evidence", response=_TEXT, attempt=_COUNT, max_attempts=_COUNT, **_GROUNDS
            ),
            _named("Verdict"),
        ),
        "/v1/summaries": _post(
            "Check section summaries against their sections.",
            _object(
                "section_summaries",
                section_summaries=_list(_SECTION),
                evidence_mode=_one_of("normal", "strict"),
            ),
            _object(validated_section_summaries=_list(_ANY_OBJECT), global_warnings=_TEXTS),
        ),
    }


def _verdict() -> Schema:
    """Give the verdict's own schema, with its references moved to where it now stands."""
    text = json.dumps(verdict_schema()).replace('"#/', '"#/components/schemas/Verdict/')
    return {name: value for name, value in json.loads(text).items() if name != "$schema"}


def document(modes: Sequence[str]) -> Schema:
    """Describe a gateway that serves these modes."""
    mode = {"anyOf": [_one_of(*modes), _TEXT | {"description": "An alias of a mode."}]}
    health = _object("status", status=_TEXT, rules_hash=_TEXT, rules_stale=_FLAG)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Stipule", "version": version("stipule")},
        "security": [{}, {"key": []}],
        "paths": {
            **_model_paths(mode),
            **_checking_paths(mode),
            "/healthz": {"get": _operation("Health, and the rules in force.", _json(health))},
            "/metrics": {"get": _operation("Counts for Prometheus.", {"text/plain": {}})},
        },
        "components": {
            "schemas": _SCHEMAS | {"Verdict": _verdict()},
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }
