"""`stipule serve --config`: the command's options by name in a TOML file, and its tenants."""

import os
from typing import Any, NamedTuple

import click

from stipule.cli.inputs import errors_at, read_toml
from stipule.runtime.errors import InputError, did_you_mean

#: The options that one server has only once.
_SERVER_WIDE = ("host", "port", "workers", "redis_url", "access_log", "trust_proxy", "cors_origin")
_FOUND = "stipule.config"
_KINDS = {
    "boolean": ((bool,), "true or false"),
    "integer": ((int,), "a whole number"),
    "float": ((int, float), "a number"),
}
_TENANT_ONLY = ("name", "key_env", "upstream_key_env")


class Tenant(NamedTuple):
    """A row of the file. `options` has every option's value, and `own` names those that it sets."""

    name: str
    key_env: str
    upstream_key_env: str | None
    options: dict[str, Any]
    own: frozenset[str]


def read_config(context: click.Context, _: click.Parameter, path: str | None) -> None:
    """Make a file's options the command's defaults, so that a flag wins over them."""
    if path is None:
        return
    table = read_toml(path)
    with errors_at(path):
        rows = table.pop("tenant", [])
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise InputError("begin each tenant with [[tenant]]")
        context.default_map = _options(context, table, path)
    context.meta[_FOUND] = path, rows


def tenants_in(context: click.Context) -> list[Tenant]:
    """List the file's tenants. Each has the command's options, except where its row says more."""
    path, rows = context.meta.get(_FOUND, ("", []))
    tenants: list[Tenant] = []
    for number, row in enumerate(rows, 1):
        name = row.get("name")
        with errors_at(f"{path}, tenant {name if isinstance(name, str) and name else number}"):
            tenants.append(_tenant(context, row, path, tenants))
    return tenants


def _tenant(context: click.Context, row: dict[str, Any], path: str, others: list[Tenant]) -> Tenant:
    name, key_env, upstream_key_env = (row.pop(key, None) for key in _TENANT_ONLY)
    for key, value in zip(_TENANT_ONLY, (name, key_env, upstream_key_env or "-"), strict=True):
        if not isinstance(value, str) or not value.strip():
            raise InputError(f"`{key}` must be given, as text")
    if any(other.name == name for other in others):
        raise InputError("another tenant has that name")
    own = _options(context, row, path)
    if shared := [key for key in _SERVER_WIDE if key in own]:
        raise InputError(f"`{shared[0]}` holds for the whole server; move it to the top")
    options = context.params | {key: _parsed(context, key, own[key]) for key in own}
    options["values"] = (*context.params["values"], *own.get("values", ()))
    if "mode" in own and "allow_mode" not in own:
        options["allow_mode"] = ()  # the modes allowed at the top would loosen the row's own
    return Tenant(name, key_env, upstream_key_env, options, frozenset(own))


def _parsed(context: click.Context, name: str, value: Any) -> Any:
    option = next(each for each in context.command.params if each.name == name)
    value = option.type_cast_value(context, value)
    return option.callback(context, option, value) if option.callback else value


def _options(context: click.Context, table: dict[str, Any], path: str) -> dict[str, Any]:
    known = {
        flag[2:].replace("-", "_"): option
        for option in context.command.params
        for flag in option.opts
        if flag.startswith("--") and option.expose_value
    }
    options = {}
    for key, value in table.items():
        if key in _TENANT_ONLY:
            raise InputError(f"`{key}` belongs under a [[tenant]]")
        if (option := known.get(key.replace("-", "_"))) is None:
            hint = did_you_mean(key, [*known, *_TENANT_ONLY]) or "see `stipule serve --help`"
            raise InputError(f"there is no option `{key}`; {hint}")
        try:
            options[str(option.name)] = value = _value(option, value, os.path.dirname(path))
            option.type_cast_value(context, value)
        except click.BadParameter as error:
            raise InputError(f"`{key}`: {error.message}") from None
    return options


def _value(option: click.Parameter, value: Any, folder: str) -> Any:
    """Spell a TOML value as the option takes it. Paths start at the file."""
    if isinstance(value, dict) and option.name == "values":
        return [value]
    if isinstance(value, dict) and option.name == "overrides":
        return [f"{code}={level}" for code, level in value.items()]
    listed = value if isinstance(value, list) and option.multiple else [value]
    kinds, said = _KINDS.get(option.type.name.split()[0], ((str,), "text"))
    if option.name == "model" and value is True:
        return getattr(option, "flag_value", None)
    if not all(type(each) in kinds for each in listed):
        raise click.BadParameter(f"it must be {said}" + ", or a list of that" * option.multiple)
    if any("\0" in each for each in listed if isinstance(each, str)):
        raise click.BadParameter("it must hold no NUL character")
    listed = [_placed(option, each, folder) for each in listed]
    return listed if option.multiple else listed[0]


def _placed(option: click.Parameter, value: Any, folder: str) -> Any:
    if option.name in ("model", "values"):
        is_path = os.path.exists(os.path.join(folder, value))
    else:
        is_path = isinstance(option.type, click.Path) and value != "-"
    return os.path.join(folder, value) if is_path else value
