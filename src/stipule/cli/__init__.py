"""The `stipule` command: arguments and files go in; reports and an exit status come out.

Exit 0: all pass. 1: something breaks its contract. 2: bad usage, rules or input.
"""

import io
import sys
from importlib import import_module
from typing import Any

import click

from stipule import __version__
from stipule.runtime.diagnostics import CompileError
from stipule.runtime.errors import StipuleError, did_you_mean

# Each is `command` in its module, which is imported only when it is needed.
COMMANDS = (
    *("check", "fix", "compile", "ground", "summaries", "scrub", "serve", "audit"),
    *("init", "test", "fmt", "explain", "trace", "diff", "export", "lsp", "completion"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = import_module(f"stipule.cli.commands.{cmd_name}").command
            return command
        if not ctx.resilient_parsing and (hint := did_you_mean(cmd_name, COMMANDS)):
            ctx.fail(f"unknown command `{cmd_name}`; {hint}")
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except StipuleError as error:
            click.echo(
                str(error) if isinstance(error, CompileError) else f"error: {error}", err=True
            )
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            click.echo(f"error: {place}{error.strerror or error}", err=True)
        raise click.exceptions.Exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="stipule")
def main() -> None:
    """Enforce contracts on what a language model says.

    Exit 0: all pass. 1: something breaks its contract. 2: bad usage, rules or input.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
