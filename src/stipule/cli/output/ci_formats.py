"""Write findings for CI: as a SARIF 2.1.0 log, or as GitHub's workflow commands."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import click

from stipule import __version__
from stipule.runtime.excerpts import printable

FORMATS = ("sarif", "github")

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# A SARIF message reads [text](target) as a link, and {0} as a placeholder.
_SARIF_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
_GITHUB_ESCAPES = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


class Annotation(NamedTuple):
    """A remark on a line. `extent` is its column, then the line and column after its end."""

    code: str
    severity: str
    message: str
    file: str
    line: int
    extent: tuple[int, int, int] | None = None


def print_annotations(
    output: str,
    found: Sequence[Annotation],
    docs: Mapping[str, str],
    troubles: Sequence[Annotation] = (),
) -> None:
    """Print in one of `FORMATS`. `docs` explain codes; `troubles` are inputs that went unread."""
    if output == "sarif":
        click.echo(json.dumps(_sarif(found, docs, troubles), indent=2))
    else:
        for annotation in (*troubles, *found):
            click.echo(_workflow_command(annotation))


def _workflow_command(note: Annotation) -> str:
    fields: dict[str, object] = {"file": os.path.normpath(note.file), "line": note.line}
    if note.extent and note.extent[1] == note.line:
        fields |= {"col": note.extent[0], "endColumn": max(note.extent[0], note.extent[2] - 1)}
    elif note.extent:
        fields["endLine"] = note.extent[1]  # GitHub takes columns only within one line
    fields["title"] = note.code
    listed = (f"{k}={printable(str(v)).translate(_GITHUB_ESCAPES)}" for k, v in fields.items())
    return f"::{note.severity} {','.join(listed)}::{printable(note.message).replace('%', '%25')}"


def _remark(note: Annotation) -> dict[str, Any]:
    path, region = Path(note.file), {"startLine": note.line}
    if note.extent:
        region |= zip(("startColumn", "endLine", "endColumn"), note.extent, strict=True)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    return {
        "level": note.severity,
        "message": {"text": printable(note.message).translate(_SARIF_ESCAPES)},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    }


def _rule(code: str, doc: str) -> dict[str, Any]:
    summary = " ".join(doc.partition("\n\n")[0].split())
    texts = {
        "shortDescription": summary or code,
        "fullDescription": doc or code,
        "help": doc or code,
    }
    return {"id": code} | {key: {"text": text} for key, text in texts.items()}


def _sarif(
    found: Sequence[Annotation], docs: Mapping[str, str], troubles: Sequence[Annotation]
) -> dict[str, Any]:
    codes = {code: index for index, code in enumerate(sorted({note.code for note in found}))}
    rules = [_rule(code, docs.get(code, "")) for code in codes]
    invocation = {
        "executionSuccessful": not troubles,
        "toolExecutionNotifications": list(map(_remark, troubles)),
    }
    run = {
        "tool": {"driver": {"name": "Stipule", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": [{"ruleId": n.code, "ruleIndex": codes[n.code]} | _remark(n) for n in found],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
