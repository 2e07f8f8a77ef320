"""`stipule compile`."""

import os
import sys
from pathlib import Path

import click

from stipule.cli.rule_files import warnings_of
from stipule.enforcement.loading import load_engine
from stipule.io.files import write_atomically
from stipule.runtime.errors import InputError


@click.command("compile")
@click.argument("source", type=click.Path())
@click.option("--output", "-o", type=click.Path(), help="The bundle. By default, SOURCE.stipc.")
@click.option("--strict", is_flag=True, help="On a warning, write nothing and exit 1.")
def command(source: str, output: str | None, strict: bool) -> None:
    """Compile a rule file, or a folder of them, into a bundle that loads without a parser."""
    rules = load_engine(source)
    output = output or os.path.relpath(Path(source).resolve().with_suffix(".stipc"))
    if Path(output).suffix.lower() == ".stip":
        raise InputError(
            f"{output} would be taken for a rule file; end the bundle's name in .stipc"
        )
    for warning in (warnings := warnings_of(rules, source)):
        click.echo(f"{warning}\n", err=True)
    if strict and warnings:
        sys.exit(1)
    write_atomically(output, rules.bundle.to_bytes())
    click.echo(f"Wrote {output}: {', '.join(rules.names)} (rules {rules.rules_hash})")
