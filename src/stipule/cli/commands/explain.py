"""`stipule explain`."""

import json
from contextlib import suppress

import click
from msgspec.structs import replace

from stipule.authoring import catalog
from stipule.cli import options, settings
from stipule.cli.rule_files import file_of
from stipule.cli.suggestions import complete_codes
from stipule.enforcement.loading import load_engine
from stipule.engines import builtin_engine
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode


def _built_in_code(name: str) -> list[catalog.Entry]:
    """Look in every built-in bundle, since the gates report codes too."""
    from stipule.compiler.builtin import builtin_roots

    for bundle in builtin_roots():
        with suppress(InputError):
            found = catalog.entries_for(builtin_engine(bundle), name)
            # A gate's rules are in no prompt.
            return [entry._replace(rule=replace(entry.rule, instruction="")) for entry in found]
    return []


def _subject(rules: Engine, name: str | None) -> tuple[list[Mode], list[catalog.Entry]]:
    if name is None:
        return rules.modes, catalog.entries(rules.modes)
    try:
        return [], catalog.entries_for(rules, name)
    except InputError:
        with suppress(InputError):
            return [rules.mode(name)], catalog.entries([rules.mode(name)])
        if found := _built_in_code(name):
            return [], found
        raise


@click.command("explain")
@click.argument("name", required=False, shell_complete=complete_codes)
@options.path_option
@options.format_option(usual=("json", "markdown"))
def command(name: str | None, rules_path: str | None, output: str) -> None:
    """Explain a code, or list the modes and their codes.

    NAME is a code or a mode.
    """
    path = rules_path or settings.current().rules
    modes, entries = _subject(load_engine(path), name)
    if output == "json":
        listed = [{"name": m.name, "aliases": m.aliases, "doc": m.spec.doc} for m in modes]
        click.echo(json.dumps({"modes": listed, "rules": [e.to_dict() for e in entries]}, indent=2))
    elif output == "markdown":
        click.echo(catalog.reference(modes, entries))
    elif modes:
        click.echo("\n\n".join(map(catalog.listing, modes)))
    else:
        click.echo("\n\n".join(catalog.explanation(e, file_of(e.rule.file, path)) for e in entries))
