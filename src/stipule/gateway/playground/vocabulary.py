"""The words that the rule editor colours and completes, read from the grammar and the rules."""

from functools import cache
from typing import Any, get_args

from stipule.compiler.analysis.lower import BUILT_IN, PARTS
from stipule.compiler.analysis.names import DEFINITIONS
from stipule.compiler.sources import BUILTIN, Sources, beside, builtin_names
from stipule.grammar.parser import parse
from stipule.grammar.syntax import Node
from stipule.grammar.words import keywords
from stipule.runtime.spec import FixKind

# The grammar takes any name before `of`, and the compiler knows these.
_BEFORE_OF = (*PARTS, "one")


@cache
def vocabulary() -> dict[str, Any]:
    """List the keywords, the built-in names, and what each built-in file declares and imports."""
    sources = Sources(None)
    return {
        "keywords": sorted({*_BEFORE_OF, *filter(str.isidentifier, keywords())}),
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
