"""The declarations of `rules/language/`, which hold for every mode."""

from functools import cache

from stipule.compiler.sources import BUILTIN, Sources
from stipule.grammar.parser import parse
from stipule.grammar.syntax import Node


@cache
def declarations(name: str) -> dict[str, Node]:
    """Parse one of the installed files, whatever a bundle that is being rebuilt was made of."""
    source = Sources(None).read(f"{BUILTIN}language/{name}.stip")
    return {node.name: node for node in parse(source).children}


def thought_tags() -> list[str]:
    """List the tags in which models write their reasoning."""
    return [tag.name for tag in declarations("reasoning")["thought_tags"].children]
