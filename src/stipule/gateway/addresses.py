"""Check the addresses that an operator gives, and open the one to listen on."""

import ipaddress
import os
import socket
from collections.abc import Container
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

from stipule.gateway.settings import UPSTREAM_KEY_VARIABLE
from stipule.runtime.errors import InputError

_BACKLOG = 2048
_USUAL_PORTS = {"http": 80, "https": 443}


class Address(NamedTuple):
    """Where to listen, with the name resolved."""

    family: socket.AddressFamily
    place: tuple[Any, ...]

    @classmethod
    def of(cls, host: str, port: int) -> "Address":
        """Resolve a host."""
        try:
            family, *_, place = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        except (OSError, UnicodeError):
            raise InputError(f"--host: cannot resolve {host!r:.80}") from None
        return cls(family, place)

    @property
    def is_loopback(self) -> bool:
        """Whether only this machine can connect."""
        return ipaddress.ip_address(self.place[0]).is_loopback

    def listen(self) -> socket.socket:
        """Open the socket."""
        try:
            listener = socket.create_server(self.place, family=self.family, backlog=_BACKLOG)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise InputError(f"cannot listen on {url_of(self.place)}: {cause}") from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener


def url_of(place: tuple[Any, ...]) -> str:
    """Write a socket's address for a browser."""
    host, port = place[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@lru_cache(maxsize=64)
def names_loopback(authority: str) -> bool:
    """Say whether a `host:port` can only mean this machine."""
    try:
        name = urlsplit("//" + authority).hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _split(url: str, schemes: Container[str] = _USUAL_PORTS) -> SplitResult | None:
    try:
        parts = urlsplit(url.strip())
        return parts if parts.scheme in schemes and parts.hostname and parts.port != 0 else None
    except ValueError:
        return None


def checked_upstream(url: str) -> str:
    """Refuse what is no base URL. The message never repeats it: it might hold a key."""
    if (parts := _split(url)) is None:
        raise InputError("--upstream must be a URL such as http://127.0.0.1:8080/v1")
    if parts.username is not None:
        raise InputError(f"--upstream must hold no credentials; set {UPSTREAM_KEY_VARIABLE}")
    for route in ("/chat/completions", "/v1/responses", "/v1/messages"):
        if parts.path.rstrip("/").endswith(route):
            raise InputError(f"--upstream is the base URL; leave out {route.removeprefix('/v1')}")
    return parts.geturl()


def checked_origin(origin: str) -> str:
    """Spell an origin as browsers send it."""
    parts = _split(origin.lower())
    if parts is None or parts.path.strip("/") or "*" in origin:
        example = "such as https://app.example.com"
        raise InputError(f"--cors-origin takes one origin, {example}, not {origin!r:.80}")
    return f"{parts.scheme}://{parts.netloc.removesuffix(f':{_USUAL_PORTS[parts.scheme]}')}"


def checked_proxy(address: str) -> str:
    """Refuse what is no address or network."""
    try:
        ipaddress.ip_network(address)
    except ValueError:
        raise InputError(f"--trust-proxy takes an address or network, not {address!r}") from None
    return address


def checked_redis(url: str) -> str:
    """Refuse what is no Redis URL, without repeating it."""
    if (parts := _split(url, ("redis", "rediss"))) is None:
        raise InputError("--redis-url must be a URL such as redis://127.0.0.1:6379/0")
    return parts.geturl()
