"""`stipule completion`."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options, modes and codes in a shell."""
    if script := get_completion_class(shell):
        click.echo(script(context.find_root().command, {}, "stipule", "_STIPULE_COMPLETE").source())
