"""`stipule fmt`."""

import os
import sys
from collections.abc import Iterator

import click

from stipule.cli import settings
from stipule.cli.commands.fix import show_diff
from stipule.cli.inputs import STDIN, read_input
from stipule.grammar.formatter import format_source
from stipule.grammar.syntax import Source
from stipule.io.counts import counted
from stipule.io.files import rewrite_text
from stipule.runtime.diagnostics import CompileError
from stipule.runtime.errors import InputError
from stipule.runtime.excerpts import printable


def _rule_files(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        # An environment holds the installed package's own rules.
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n != "site-packages")
        names = (n for n in sorted(files) if n.lower().endswith(".stip") and n[0] != ".")
        yield from (os.path.normpath(os.path.join(parent, name)) for name in names)


def _format(path: str, check: bool, diff: bool) -> bool:
    """Format one file, with the line ends that it had. Tell whether it differed."""
    piped = path == STDIN
    name = "<stdin>" if piped else printable(path)
    old = read_input(path)
    new = format_source(Source(name, name, old.replace("\r\n", "\n").replace("\r", "\n")))
    if old.partition("\n")[0].endswith("\r"):
        new = new.replace("\n", "\r\n")
    if diff:
        show_diff(name, old, new)
    elif piped and not check:
        click.echo(new.encode(), nl=False)
    elif new != old:
        if not check:
            rewrite_text(path, new)
        click.echo(f"{'Would format' if check else 'Formatted'} {name}", err=True)
    return new != old


@click.command("fmt")
@click.argument("paths", nargs=-1, type=click.Path(allow_dash=True))
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a file would change.")
@click.option("--diff", is_flag=True, help="As --check, and print the changes.")
@settings.isolated_option
def command(paths: tuple[str, ...], check: bool, diff: bool) -> None:
    """Put rule files into the standard layout.

    PATHS are files, folders or - for standard input. By default, the project's rules, or else
    the current folder.
    """
    if not paths:
        project = settings.current().rules
        paths = (project if project and not project.lower().endswith(".stipc") else ".",)
    files = [f for path in paths for f in (_rule_files(path) if os.path.isdir(path) else [path])]
    if not files:
        raise InputError(f"there is no .stip file in {', '.join(paths)}")
    changed = failed = 0
    for path in (files := list(dict.fromkeys(files))):
        try:
            changed += _format(path, check, diff)
        except (CompileError, InputError) as error:
            failed += 1
            plain = isinstance(error, InputError)
            click.echo(printable(f"error: {error}") if plain else f"{error}\n", err=True)
    if files != [STDIN]:
        done = f"{counted(changed, 'file')} {'to format' if check or diff else 'formatted'}"
        unreadable = f", {failed} unreadable" if failed else ""
        click.echo(f"{done}, {len(files) - changed - failed} unchanged{unreadable}", err=True)
    sys.exit(2 if failed else 1 if changed and (check or diff) else 0)
