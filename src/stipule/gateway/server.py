"""Run the application on uvicorn."""

import logging
from collections.abc import Sequence

import uvicorn

from stipule.gateway.addresses import Address, url_of
from stipule.gateway.app import build_app
from stipule.gateway.services import Services

# Longer than clients and load balancers keep an idle connection, so that they close it first.
_IDLE_SECONDS = 75
_DRAINING_SECONDS = 30


def serve(services: Services, address: Address, trusted_proxies: Sequence[str]) -> None:
    """Serve until a signal comes, and then let the requests under way finish."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log = logging.getLogger("stipule")
    log.setLevel(logging.INFO)
    config = uvicorn.Config(
        build_app(services),
        interface="asgi3",
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        proxy_headers=bool(trusted_proxies),
        forwarded_allow_ips=list(trusted_proxies),
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_DRAINING_SECONDS,
    )
    with address.listen() as listener:
        rules_hash = services.policy.current.engine.rules_hash
        log.info("Serving rules %s on %s", rules_hash, url_of(listener.getsockname()))
        uvicorn.Server(config).run([listener])
