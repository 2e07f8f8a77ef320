"""The words that the rule editor colours and completes, read from the grammar and the rules."""

import re
from functools import cache
from typing import Any, get_args

from stipule.compiler.analysis.lower import BUILT_IN
from stipule.compiler.analysis.names import DEFINITIONS
from stipule.compiler.sources import BUILTIN, Sources, beside, builtin_names
from stipule.grammar.parser import parse, parser
from stipule.grammar.syntax import Node
from stipule.runtime.spec import FixKind

_KEYWORD = re.compile("[a-z][a-z_]+")
# The grammar takes any name before `of`, and the compiler knows these.
_BEFORE_OF = ("copy", "item", "key", "one")


@cache
def vocabulary() -> dict[str, Any]:
    """List the keywords, the built-in names, and what each built-in file declares and imports."""
    words = (_KEYWORD.match(terminal.pattern.value) for terminal in parser().terminals)
    sources = Sources(None)
    return {
        "keywords": sorted({*_BEFORE_OF, *(word[0] for word in words if word)}),
        "built_in": sorted(BUILT_IN),
        "fixes": get_args(FixKind),
        "files": {
            _as_imported(name): _outline(parse(sources.read(f"{BUILTIN}{name}.stip")))
            for name in builtin_names()
        },
    }


def _as_imported(file: str) -> str:
    return file.removeprefix(BUILTIN).removeprefix("packs/").removesuffix(".stip")


def _outline(file: Node) -> dict[str, Any]:
    declared = file.all(*DEFINITIONS, "group", "mode")
    declared += [rule for holder in file.all("group", "mode") for rule in holder.all("rule")]
    imports = (
        node.name if "builtin" in node.keywords else beside(node.place, node.name)
        for node in file.all("import")
    )
    return {
        "imports": [_as_imported(name) for name in imports],
        "names": [
            {"name": node.name, "kind": node.keywords[0], "doc": node.doc} for node in declared
        ],
    }
