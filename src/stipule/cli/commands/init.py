"""`stipule init`."""

import shlex
from pathlib import Path

import click

from stipule.authoring.project import SETTINGS, start_project, template
from stipule.runtime.excerpts import printable


@click.command("init")
@click.argument("folder", default=".", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Write a contract to start from, with sample replies, settings and a test.

    FOLDER is the current one by default. No file of yours is ever replaced.
    """
    started = start_project(folder)
    for verb, path in started.steps:
        click.echo(printable(f"{verb} {path}"))
    rules = ""
    if not started.is_configured:
        rules = " --rules contract.stip"
        click.echo(f"\nTo do without --rules, make the settings in {SETTINGS} read:\n")
        click.echo(template("settings.toml").decode(), nl=False)
    steps = {
        f"stipule test{rules}": "run the examples in contract.stip",
        f"stipule check replies/bad.txt{rules}": "see what a reply breaks",
        f"stipule fix replies/bad.txt{rules}": "see what can be mended",
        "pytest tests/test_contract.py": "run the tests",
    }
    click.echo("\nNext:")
    if folder.resolve() != Path.cwd():
        click.echo(printable(f"  cd {shlex.quote(str(folder))}"))
    for step, purpose in steps.items():
        click.echo(f"  {step:{max(map(len, steps))}}  # {purpose}")
