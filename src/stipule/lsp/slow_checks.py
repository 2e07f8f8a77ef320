"""Compile a file with Hyperscan and run its examples. That can take seconds.

As a program, it reads lines of JSON, each a file's name and the open buffers, and writes marks.
"""

import json
import os
import sys
from collections.abc import Iterator

from stipule.authoring.examples import Failure, run_examples
from stipule.compiler.analysis.drafts import Draft, draft
from stipule.compiler.analysis.lints import slow_patterns
from stipule.compiler.emit.mode import emit_all
from stipule.grammar.diagnostics import Code
from stipule.grammar.parser import parser
from stipule.grammar.syntax import Place
from stipule.lsp.marks import Mark, marks_of
from stipule.lsp.workspace import File, Snapshot, Workspace
from stipule.runtime.bundle import Bundle
from stipule.runtime.diagnostics import CompileError, Diagnostic
from stipule.runtime.engine import Engine
from stipule.runtime.errors import StipuleError

_NICENESS = 5


def slow_check(snapshot: Snapshot, name: str) -> list[Mark]:
    """Mark failing examples, and patterns that are slow or refused. Faulty rules are left out."""
    drafted = draft(snapshot, name)
    found = [*slow_patterns(drafted.sound, [name]), *_failures(snapshot, drafted)]
    return marks_of(found, snapshot, drafted.file)


def _failures(snapshot: Snapshot, drafted: Draft) -> Iterator[Diagnostic]:
    try:
        engine = Engine(Bundle.of([], {}, emit_all(drafted.sound.modes)))
        failures = run_examples(engine).failures
    except CompileError as error:
        yield from error.diagnostics
    except StipuleError as error:
        message = f"the examples cannot be run: {error}"
        yield drafted.sound.modes[0].place.diagnose(message, code=Code.FAILING_EXAMPLE)
    else:
        for failure in failures:
            yield _clause_of(failure, snapshot).diagnose(str(failure), code=Code.FAILING_EXAMPLE)


def _clause_of(failure: Failure, snapshot: Snapshot) -> Place:
    rule, example = failure.rule, failure.example
    nodes = snapshot.file(rule.file).parsed.tree.walk()
    named = (node for node in nodes if node.kind == "rule" and node.name == rule.code)
    clauses = [
        [clause for clause in node.children if clause.keywords[0] in ("passes", "fails")]
        for node in named
        if node.tokens[0].place.line == rule.line
    ]
    at = next(index for index, each in enumerate(rule.examples) if each is example)
    return next(each[at] for each in clauses if len(each) == len(rule.examples)).place


def _main() -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # the server and the editor come first
    parser()
    workspace = Workspace()
    for line in sys.stdin:
        root, texts = json.loads(line)
        kept = {
            name: file for name, file in workspace.buffers.items() if file.raw == texts.get(name)
        }
        workspace.buffers = {name: kept.get(name) or File(name, texts[name]) for name in texts}
        print(json.dumps(slow_check(Snapshot(workspace), root)), flush=True)


if __name__ == "__main__":
    _main()
