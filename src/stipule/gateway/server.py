"""Run the application on uvicorn, in this process or in several."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from socket import socket
from tempfile import TemporaryDirectory

import uvicorn

from stipule.gateway import log
from stipule.gateway.addresses import Address, url_of
from stipule.gateway.app import build_app
from stipule.gateway.services import Site
from stipule.gateway.settings import ServerSettings, Settings
from stipule.gateway.workers import supervise

# Longer than clients and load balancers keep an idle connection, so that they close it first.
_IDLE_SECONDS = 75
_DRAINING_SECONDS = 30
# How long a heavy check may keep the event loop waiting. Python's own is five times this.
_TURN_SECONDS = 0.001


def serve(settings: ServerSettings, tenants: Sequence[Settings], address: Address) -> None:
    """Serve until a signal comes, and then let the requests under way finish."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    is_alone = settings.workers == 1
    with nullcontext() if is_alone else TemporaryDirectory(prefix="stipule-") as folder:
        site = Site(settings, tenants, folder)
        with address.listen() as listener:
            policies = [tenant.policy for tenant in tenants]
            hashes = ", ".join(policy.current.engine.rules_hash for policy in policies)
            url = url_of(listener.getsockname())
            announce = partial(log.info, "Serving rules %s on %s", hashes, url)
            if is_alone:
                _work(site, listener, announce)
            else:
                supervise(partial(_work, site, listener), settings.workers, policies, announce)


def _work(site: Site, listener: socket, on_ready: Callable[[], None]) -> None:
    for tenant in site.tenants:
        tenant.load_model()
    config = uvicorn.Config(
        build_app(site),
        interface="asgi3",
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        proxy_headers=bool(site.settings.trusted_proxies),
        forwarded_allow_ips=list(site.settings.trusted_proxies),
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_DRAINING_SECONDS,
    )
    sys.setswitchinterval(_TURN_SECONDS)
    on_ready()
    uvicorn.Server(config).run([listener])
