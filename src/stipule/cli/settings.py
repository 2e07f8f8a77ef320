"""A project's defaults for the commands, from `[tool.stipule]` in its `pyproject.toml`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click

from stipule.io.files import read_text
from stipule.runtime.errors import InputError, did_you_mean
from stipule.runtime.spec import LAST_PHASE, SEVERITIES

_ISOLATED, _GIVEN_RULES, _FOUND = "stipule.isolated", "stipule.rules", "stipule.settings"
_EXPECTED = {
    "rules": "a path",
    "mode": "a mode's name",
    "references": "a path",
    "phase": f"a whole number from 1 to {LAST_PHASE}",
    "set": 'a table such as { CODE = "off" }, with error, warning or off',
}


class Settings(NamedTuple):
    """The table's values. Paths start from the current folder."""

    rules: str | None = None
    mode: str | None = None
    references: str | None = None
    phase: int | None = None
    set: tuple[tuple[str, str], ...] = ()


def _is_valid(key: str, value: Any) -> bool:
    if key == "phase":
        return type(value) is int and 1 <= value <= LAST_PHASE
    if key == "set":
        return isinstance(value, dict) and all(level in SEVERITIES for level in value.values())
    return isinstance(value, str) and bool(value) and "\0" not in value


def _table_in(path: str) -> Any:
    # Another tool's file is none of our business, even if it is broken.
    if not os.path.isfile(path) or b"stipule" not in Path(path).read_bytes():
        return None
    import tomllib

    try:
        tools = tomllib.loads(read_text(path)).get("tool")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not TOML: {error}") from None
    return tools.get("stipule") if isinstance(tools, dict) else None


def _checked(table: Any, path: str) -> Settings:
    if not isinstance(table, dict):
        raise InputError(f"{path}: `tool.stipule` must be a table")
    for key, value in table.items():
        if key not in _EXPECTED:
            hint = did_you_mean(key, _EXPECTED) or f"the settings are {', '.join(_EXPECTED)}"
            raise InputError(f"{path}: unknown setting {key!r:.60} in [tool.stipule]; {hint}")
        if not _is_valid(key, value):
            raise InputError(f"{path}: `{key}` in [tool.stipule] must be {_EXPECTED[key]}")
    for key in table.keys() & {"rules", "references"}:
        table[key] = os.path.normpath(os.path.join(os.path.dirname(path), table[key]))
    table["set"] = tuple(table.get("set", {}).items())
    return Settings(**table)


def find_settings() -> Settings:
    """Read the nearest `pyproject.toml` that has the table, from the current folder upward."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        path = os.path.relpath(folder / "pyproject.toml")
        if (table := _table_in(path)) is not None:
            return _checked(table, path)
    return Settings()


def current() -> Settings:
    """Give the running command's settings. They describe the project's rules, and no others."""
    context = click.get_current_context(silent=True)
    if context is None or context.meta.get(_ISOLATED):
        return Settings()
    if _FOUND not in context.meta:
        context.meta[_FOUND] = find_settings()
    found: Settings = context.meta[_FOUND]
    given = context.meta.get(_GIVEN_RULES)
    same = not given or (found.rules and os.path.realpath(given) == os.path.realpath(found.rules))
    return found if same else Settings()


def note_rules(context: click.Context, _: click.Parameter, path: str | None) -> str | None:
    """Remember what `--rules` names."""
    context.meta[_GIVEN_RULES] = path
    return path


def or_setting(key: str) -> Callable[[click.Context, click.Parameter, Any], Any]:
    """Make a callback that fills in an option which was not given."""
    return lambda _context, _option, value: getattr(current(), key) if value is None else value


def after_overrides(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> Any:
    """Put the table's `set` before the command's own, so that those win."""
    return (*(f"{code}={level}" for code, level in current().set), *given)


isolated_option = click.option(
    "--isolated",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update({_ISOLATED: value}),
    help="Ignore [tool.stipule] in pyproject.toml.",
)
