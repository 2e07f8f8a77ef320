"""Read the JSON Schema that `fits` names, and refuse one that would not run."""

from stipule.compiler.ir import Schema
from stipule.compiler.problems import mistake
from stipule.compiler.sources import Sources, at_place, beside
from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import Token
from stipule.io.json import parse_json, to_json
from stipule.runtime.errors import InputError
from stipule.runtime.schemas import validator_of


def schema_in_file(path: Token, sources: Sources) -> Schema:
    """Read `fits "…"`."""
    source = at_place(path.place, lambda: sources.read(beside(path.place, path.text)))
    try:
        text = to_json(parse_json(source.text)).decode()
        validator_of(text)
    except InputError as error:
        raise mistake(path.place, f"{source.path}: {error}", code=Code.BAD_SCHEMA) from None
    return Schema(text)
