"""Offer modes and codes to the shell."""

import click

from stipule.cli.settings import find_settings
from stipule.enforcement.loading import load_engine
from stipule.runtime.errors import StipuleError
from stipule.runtime.mode import Mode


def _modes(context: click.Context) -> list[Mode]:
    try:
        return load_engine(context.params.get("rules_path") or find_settings().rules).modes
    except (StipuleError, OSError):
        return []  # the command itself will say what is wrong


def complete_modes(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    """List the modes that begin with `start`."""
    return [mode.name for mode in _modes(context) if mode.name.startswith(start)]


def complete_codes(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    """List the codes that begin with `start`."""
    codes = {rule.code for mode in _modes(context) for rule in mode.spec.rules}
    return sorted(code for code in codes if code.startswith(start))
