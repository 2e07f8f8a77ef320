"""A project's defaults for the commands, from `[tool.stipule]` in its `pyproject.toml`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import click
import msgspec

from stipule.cli.inputs import errors_at, read_toml
from stipule.enforcement.requests import Phase
from stipule.io.validation import read

_ISOLATED, _FOUND = "stipule.isolated", "stipule.settings"
_Text = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]+$", description="a path or a name")]


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    """The table's values. Paths start from the current folder."""

    rules: _Text | None = None
    mode: _Text | None = None
    references: _Text | None = None
    phase: Phase | None = None
    set: Annotated[
        dict[str, Literal["error", "warning", "off"]],
        msgspec.Meta(description='a table such as { CODE = "off" }, with error, warning or off'),
    ] = {}


def _table_in(path: str) -> Any:
    # Another tool's file is none of our business, even if it is broken.
    if not os.path.isfile(path) or b"stipule" not in Path(path).read_bytes():
        return None
    tools = read_toml(path).get("tool")
    return tools.get("stipule") if isinstance(tools, dict) else None


def find_settings() -> Settings:
    """Read the nearest `pyproject.toml` that has the table, from the current folder upward."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        path = os.path.relpath(folder / "pyproject.toml")
        if (table := _table_in(path)) is not None:
            with errors_at(path):
                found = read(Settings, table, "tool.stipule")
            for key in table.keys() & {"rules", "references"}:
                setattr(found, key, os.path.normpath(Path(path).parent / table[key]))
            return found
    return Settings()


def current() -> Settings:
    """Give the running command's settings. They describe the project's rules, and no others."""
    context = click.get_current_context(silent=True)
    if context is None or context.meta.get(_ISOLATED):
        return Settings()
    if _FOUND not in context.meta:
        context.meta[_FOUND] = find_settings()
    found: Settings = context.meta[_FOUND]
    given = context.params.get("rules_path")
    same = not given or (found.rules and os.path.realpath(given) == os.path.realpath(found.rules))
    return found if same else Settings()


def or_setting(_: click.Context, option: click.Parameter, value: Any) -> Any:
    """Fill in an option that was not given."""
    return getattr(current(), str(option.name)) if value is None else value


def after_overrides(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> Any:
    """Put the table's `set` before the command's own, so that those win."""
    return (*(f"{code}={level}" for code, level in current().set.items()), *given)


isolated_option = click.option(
    "--isolated",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update({_ISOLATED: value}),
    help="Ignore [tool.stipule] in pyproject.toml.",
)
