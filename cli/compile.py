"""`stipule compile`."""

import os
from pathlib import Path

import click

from stipule.enforcement.loading import load
from stipule.runtime.errors import InputError
from stipule.runtime.files import write_atomically


@click.command("compile")
@click.argument("source", type=click.Path())
@click.option("--output", "-o", type=click.Path(), help="The bundle. By default, SOURCE.stipc.")
def command(source: str, output: str | None) -> None:
    """Compile a rule file, or a folder of them, into a bundle that loads without a parser."""
    rules = load(source)
    output = output or os.path.relpath(Path(source).resolve().with_suffix(".stipc"))
    if Path(output).suffix.lower() == ".stip":
        raise InputError(
            f"{output} would be taken for a rule file; end the bundle's name in .stipc"
        )
    write_atomically(output, rules._bundle.to_bytes())
    click.echo(f"Wrote {output}: {', '.join(rules.modes)} (rules {rules.rules_hash})")
