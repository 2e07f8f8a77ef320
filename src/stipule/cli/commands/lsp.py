"""`stipule lsp`."""

import sys
from importlib.util import find_spec

import click

from stipule.runtime.errors import missing_extra


@click.command("lsp")
@click.option("--stdio", is_flag=True, expose_value=False, help="The default; some editors add it.")
def command() -> None:
    """Run the language server for rule files, on standard input and output.

    An editor starts this command. docs/editors.md has the settings for VS Code and Neovim.
    """
    if not find_spec("pygls"):
        raise missing_extra("`stipule lsp`", "lsp")
    from stipule.lsp.server import serve

    if sys.stdin.isatty():
        click.echo("Waiting for an editor on standard input. Ctrl-D stops.", err=True)
    sys.exit(0 if serve() else 1)
