"""`stipule export`."""

from pathlib import Path

import click

from stipule.compiler.sources import BUILTIN
from stipule.io.counts import counted
from stipule.io.files import write_atomically
from stipule.runtime.builtin import MODES, builtin_bundle
from stipule.runtime.errors import InputError
from stipule.runtime.excerpts import printable


@click.command("export")
@click.argument("folder", type=click.Path(file_okay=False))
@click.option("--force", is_flag=True, help="Replace files that differ.")
def command(folder: str, force: bool) -> None:
    """Copy the built-in modes into a folder, to pin or change them."""
    sources = builtin_bundle(MODES).sources
    files = {Path(folder, n.removeprefix(BUILTIN)): text.encode() for n, text in sources.items()}
    edited = [str(p) for p, data in files.items() if p.exists() and p.read_bytes() != data]
    if edited and not force:
        raise InputError(f"this would replace {', '.join(edited)}; add --force to do so")
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
    click.echo(printable(f"Wrote {counted(len(files), 'file')}. Use them with --rules {folder}"))
