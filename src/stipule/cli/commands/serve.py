"""`stipule serve`."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from importlib.util import find_spec
from typing import Any

import click

from stipule.cli import options
from stipule.cli.commands.ground import scoring_options
from stipule.cli.options import SECONDS
from stipule.cli.serve_config import Tenant, read_config, tenants_in
from stipule.cli.settings import current as project_settings
from stipule.gateway import addresses
from stipule.gateway.facts import read_facts
from stipule.gateway.policy import Policy
from stipule.gateway.settings import (
    API_KEY_VARIABLE,
    REDIS_VARIABLE,
    UPSTREAM_KEY_VARIABLE,
    ServerSettings,
    Settings,
)
from stipule.runtime.errors import InputError, missing_extra
from stipule.runtime.given import spelled

_EXTRA = ("aiohttp", "limits", "httpx2", "prometheus_client", "starlette", "uvicorn")


def _option(*names: str, help: str, **more: Any) -> Callable[[options.F], options.F]:
    return click.option(*names, help=help, show_default="default" in more, **more)


def _key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} must be plain ASCII, on one line")
    return key or None


@click.command("serve")
@_option(
    "--config",
    type=click.Path(dir_okay=False),
    is_eager=True,
    expose_value=False,
    callback=read_config,
    help="A TOML file with these options by name, and tenants.",
)
@_option("--upstream", metavar="URL", help="The model's base URL, ending in /v1.")
@_option("--upstream-model", metavar="NAME", help="The model that /chat asks for.")
@_option("--host", default="127.0.0.1", help=f"Any but loopback needs {API_KEY_VARIABLE}.")
@_option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes a free one.")
@_option("--workers", type=click.IntRange(1, 256), default=1, help="Processes that serve.")
@_option("--mode", "-m", help="The mode to enforce. Without it, each request names one.")
@_option("--allow-mode", multiple=True, metavar="MODE", help="Another that a request may name.")
@options.rules_options
@_option("--facts", type=click.Path(), help="A JSON or CSV table of id, title, url, text, disease.")
@options.given_option
@_option("--max-attempts", type=click.IntRange(1), default=2, help="Model calls for each choice.")
@_option("--early-release", is_flag=True, help="Stream text once it is safe, with no re-prompt.")
@_option("--observe", is_flag=True, help="Check and count, but change and refuse no reply.")
@_option("--scrub", is_flag=True, help="Run the clinical gate on every reply.")
@_option("--tables", multiple=True, type=click.Path(), help="More tables for the clinical gate.")
@_option("--ground", is_flag=True, help="Run the grounding check on every reply.")
@scoring_options
@options.gate_option
@_option("--allow-field", multiple=True, metavar="NAME", help="Let unchecked text through in it.")
@_option("--audit-log", type=click.Path(), help="Append each attempt, with its text, to this file.")
@_option("--mask-audit-log", is_flag=True, help="Keep what the rules mask out of the audit log.")
@_option(
    "--access-log",
    type=click.Path(allow_dash=True),
    help="Append a line for each request, with no text, to this file.",
)
@_option("--timeout", type=SECONDS, default=300, help="Seconds for one call of the model.")
@_option(
    "--check-timeout", type=SECONDS, default=120, help="Seconds for one heavy check, with its wait."
)
@_option("--max-body", type=click.IntRange(1), default=4 << 20, help="Bytes in one request.")
@_option(
    "--rate-limit",
    type=click.IntRange(0),
    default=60,
    help="Requests to /chat a minute, for each client. 0 is no limit.",
)
@_option(
    "--redis-url",
    metavar="URL",
    envvar=REDIS_VARIABLE,
    help=f"Share rate limits between machines. Or set {REDIS_VARIABLE}.",
)
@_option("--trust-proxy", multiple=True, metavar="ADDRESS", help="Believe its X-Forwarded-For.")
@_option("--cors-origin", multiple=True, metavar="ORIGIN", help="A site whose pages may call.")
@click.option(
    "--edit-rules/--no-edit-rules",
    default=None,
    help="Let the playground compile rules. By default, only on loopback with no --upstream.",
)
def command(**given: Any) -> None:
    """Run the gateway, the checking routes and the playground.

    Clients must send the key in STIPULE_API_KEY, if it is set. The upstream is sent the key in
    STIPULE_UPSTREAM_KEY; with neither set, it is sent the client's own.
    """
    if not all(map(find_spec, (*_EXTRA, *["redis"] * bool(given["redis_url"])))):
        raise missing_extra("`stipule serve`", "serve")
    from stipule.gateway.server import serve

    address, api_key = addresses.Address.of(given["host"], given["port"]), _key(API_KEY_VARIABLE)
    rows = tenants_in(click.get_current_context())
    if not address.is_loopback and api_key is None and not rows:
        raise InputError(
            f"other machines can reach --host {given['host']}, so set {API_KEY_VARIABLE}"
        )
    is_private = address.is_loopback and given["upstream"] is None and not rows
    usual = {"edit_rules": is_private} if given["edit_rules"] is None else {}
    tenants: list[Settings] = []
    # Beside tenants, the options at the top serve only the operator's own key.
    if api_key or not rows:
        keys = {"api_key": api_key, "upstream_key": _key(UPSTREAM_KEY_VARIABLE)}
        tenants.append(_tenant(given | usual, tenant="", tenant_rate=0, **keys))
    for row in rows:
        try:
            tenants.append(_tenant(row.options, **_own_settings(row, tenants)))
        except (InputError, click.UsageError) as error:
            raise InputError(f"tenant {row.name}: {error}") from None
    settings = ServerSettings(
        workers=given["workers"],
        origins=tuple(map(addresses.checked_origin, given["cors_origin"])),
        trusted_proxies=tuple(map(addresses.checked_proxy, given["trust_proxy"])),
        redis_url=given["redis_url"] and addresses.checked_redis(given["redis_url"]),
        access_log=given["access_log"],
    )
    with suppress(KeyboardInterrupt):
        serve(settings, tenants, address)


def _own_settings(row: Tenant, earlier: list[Settings]) -> dict[str, Any]:
    for name, variable in (("key_env", row.key_env), ("upstream_key_env", row.upstream_key_env)):
        if variable and _key(variable) is None:
            # What is not spelled like a variable may be a key, pasted there.
            shown = variable if re.fullmatch(r"[A-Z_][A-Z_0-9]*", variable) else "what it holds"
            raise InputError(f"`{name}` must name an environment variable, and {shown} is not set")
    if _key(row.key_env) in (each.api_key for each in earlier):
        raise InputError(f"the key in {row.key_env} is another's too")
    # The key at the top is for the upstream at the top, and goes to no other.
    source = row.upstream_key_env or (None if "upstream" in row.own else UPSTREAM_KEY_VARIABLE)
    return {
        "tenant": row.name,
        "tenant_rate": row.options["rate_limit"] if "rate_limit" in row.own else 0,
        "api_key": _key(row.key_env),
        "upstream_key": source and _key(source),
    }


def _tenant(given: dict[str, Any], **own: Any) -> Settings:
    from stipule.clinical import load_tables
    from stipule.gateway.reloading import LivePolicy

    # Reloads run outside the command, where the project's settings are out of reach.
    project, allowed = project_settings(), given["allow_mode"]
    is_projects = not own["tenant"] or given["rules_path"] in (None, project.rules)
    rules_path = given["rules_path"] or project.rules
    mode = given["mode"] or (project.mode if is_projects else None)
    facts = given["facts"] or (project.references if is_projects else None)
    if allowed and mode is None:
        raise click.UsageError("--allow-mode adds to --mode; without that, every mode is allowed")
    values = options.given_values(given["values"]) or {}
    for name, value in values.items():
        spelled(name, value)

    def load_policy() -> Policy:
        rules = options.load_rules(rules_path, given["phase"], given["overrides"])
        return Policy(rules, read_facts(facts) if facts else None, mode, allowed)

    upstream = given["upstream"]
    derived = {
        "upstream": None if upstream is None else addresses.checked_upstream(upstream),
        "given": values,
        "tables": load_tables(given["tables"]) if given["tables"] else None,
        "allowed_fields": frozenset(given["allow_field"]),
        "edit_rules": bool(given["edit_rules"]),
        "policy": LivePolicy(load_policy, rules_path, facts),
    }
    known: dict[str, Any] = given | derived | own
    return Settings(**{field.name: known[field.name] for field in fields(Settings)})
