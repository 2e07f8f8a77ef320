"""`stipule serve`."""

import os
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_network
from typing import Any

import click

from stipule.cli import options
from stipule.cli.commands.ground import model_option, threshold_option, weights_option
from stipule.cli.settings import current as project_settings
from stipule.gateway.addresses import Address, checked_origin, checked_upstream
from stipule.gateway.facts import read_facts
from stipule.gateway.policy import Policy
from stipule.gateway.settings import API_KEY_VARIABLE, UPSTREAM_KEY_VARIABLE, Settings
from stipule.runtime.errors import InputError, missing_extra

_EXTRA = ("aiohttp", "limits", "httpx2", "prometheus_client", "starlette", "uvicorn")


def _option(*names: str, help: str, **more: Any) -> Callable[[options.F], options.F]:
    return click.option(*names, help=help, show_default="default" in more, **more)


def _key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} must be plain ASCII, on one line")
    return key or None


def _checked_proxy(address: str) -> str:
    try:
        ip_network(address)
    except ValueError:
        raise InputError(f"--trust-proxy takes an address or network, not {address!r}") from None
    return address


@click.command("serve")
@_option("--upstream", metavar="URL", help="The model's OpenAI-style base URL, ending in /v1.")
@_option("--upstream-model", metavar="NAME", help="The model that /chat asks for.")
@_option("--host", default="127.0.0.1", help=f"Any but loopback needs {API_KEY_VARIABLE}.")
@_option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes a free one.")
@_option("--mode", "-m", help="The mode to enforce. Without it, each request names one.")
@_option("--allow-mode", multiple=True, metavar="MODE", help="Another that a request may name.")
@options.rules_options
@_option("--facts", type=click.Path(), help="A JSON or CSV table of id, title, url, text, disease.")
@_option("--max-attempts", type=click.IntRange(1), default=2, help="Model calls for each choice.")
@_option("--early-release", is_flag=True, help="Stream text once it is safe, without repairs.")
@_option("--observe", is_flag=True, help="Check and count, but change and refuse no reply.")
@_option("--scrub", is_flag=True, help="Run the clinical gate on every reply.")
@_option("--tables", multiple=True, type=click.Path(), help="More tables for the clinical gate.")
@_option("--ground", is_flag=True, help="Run the grounding check on every reply.")
@threshold_option
@weights_option
@model_option
@options.gate_option
@_option("--allow-field", multiple=True, metavar="NAME", help="Let unchecked text through in it.")
@_option("--audit-log", type=click.Path(), help="Append each attempt, with its text, to this file.")
@_option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=300,
    help="Seconds for one call of the model.",
)
@_option("--max-body", type=click.IntRange(1), default=4 << 20, help="Bytes in one request.")
@_option(
    "--rate-limit",
    type=click.IntRange(0),
    default=60,
    help="Requests to /chat a minute, for each client. 0 is no limit.",
)
@_option("--trust-proxy", multiple=True, metavar="ADDRESS", help="Believe its X-Forwarded-For.")
@_option("--cors-origin", multiple=True, metavar="ORIGIN", help="A site whose pages may call.")
@click.option(
    "--edit-rules/--no-edit-rules",
    default=None,
    help="Let the playground compile rules. By default, only on loopback with no --upstream.",
)
def command(
    upstream: str | None,
    host: str,
    port: int,
    mode: str | None,
    allow_mode: tuple[str, ...],
    rules_path: str | None,
    phase: int | None,
    overrides: tuple[str, ...],
    facts: str | None,
    tables: tuple[str, ...],
    model: str | None,
    allow_field: tuple[str, ...],
    trust_proxy: tuple[str, ...],
    cors_origin: tuple[str, ...],
    edit_rules: bool | None,
    **plain_settings: Any,
) -> None:
    """Run the gateway, the checking routes and the playground.

    Clients must send the key in STIPULE_API_KEY, if it is set. The upstream is sent the key in
    STIPULE_UPSTREAM_KEY; with neither set, it is sent the client's own.
    """
    if not all(map(find_spec, _EXTRA)):
        raise missing_extra("`stipule serve`", "serve")
    from stipule.clinical import load_tables
    from stipule.gateway.reloading import LivePolicy
    from stipule.gateway.server import serve
    from stipule.gateway.services import Services
    from stipule.grounding.scorer import Scorer

    # Reloads run outside the command, where the project's settings are out of reach.
    project = project_settings()
    rules_path, mode = rules_path or project.rules, mode or project.mode
    facts = facts or project.references
    if allow_mode and mode is None:
        raise click.UsageError("--allow-mode adds to --mode; without that, every mode is allowed")
    address, api_key = Address.of(host, port), _key(API_KEY_VARIABLE)
    if not address.is_loopback and api_key is None:
        raise InputError(f"other machines can reach --host {host}, so set {API_KEY_VARIABLE}")
    private = address.is_loopback and upstream is None
    settings = Settings(
        upstream=None if upstream is None else checked_upstream(upstream),
        upstream_key=_key(UPSTREAM_KEY_VARIABLE),
        api_key=api_key,
        tables=load_tables(tables) if tables else None,
        entailment=Scorer(model, plain_settings["threshold"], plain_settings["weights"]).model,
        allowed_fields=frozenset(allow_field),
        origins=tuple(map(checked_origin, cors_origin)),
        edit_rules=private if edit_rules is None else edit_rules,
        **plain_settings,
    )

    def load_policy() -> Policy:
        rules = options.load_rules(rules_path, phase, overrides)
        return Policy(rules, read_facts(facts) if facts else None, mode, allow_mode)

    proxies = list(map(_checked_proxy, trust_proxy))
    services = Services(settings, LivePolicy(load_policy, rules_path, facts))
    with suppress(KeyboardInterrupt):
        serve(services, address, proxies)
