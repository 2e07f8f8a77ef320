"""Who may call: the API key, the page's origin, the host's name and the rate."""

import hmac
import ipaddress
import math
import time
from functools import lru_cache
from urllib.parse import urlsplit

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from stipule.gateway.call import Call
from stipule.gateway.errors import ApiError
from stipule.gateway.settings import API_KEY_VARIABLE, Settings

_SUBSCRIBER_BITS = 64


@lru_cache(maxsize=64)
def names_loopback(authority: str) -> bool:
    """Say whether a `host:port` can only mean this machine."""
    try:
        name = urlsplit("//" + authority).hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


class Guard:
    """The checks before a request's body is read."""

    def __init__(self, settings: Settings) -> None:
        self._key = settings.api_key.encode() if settings.api_key else None
        self._origins = settings.origins

    def admit(self, call: Call) -> None:
        """Raise an `ApiError` unless the caller may use a route that is not public."""
        host, origin = call.header("host", "localhost"), call.header("origin")
        # CORS only hides the answer: a foreign page could still spend the upstream's key.
        if origin and origin not in self._origins and origin.partition("://")[2] != host:
            raise ApiError(403, "forbidden_origin", "this origin is not listed in --cors-origin")
        if self._key is not None:
            scheme, _, key = call.header("authorization", "").encode("latin-1").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(key.strip(), self._key):
                message = "send the gateway's API key as `Authorization: Bearer KEY`"
                challenge = {"www-authenticate": "Bearer"}
                raise ApiError(401, "invalid_api_key", message, headers=challenge)
        elif not names_loopback(host):
            # Any web page can point a name of its own at 127.0.0.1.
            message = f"without {API_KEY_VARIABLE}, the Host header must be a loopback address"
            raise ApiError(403, "forbidden_host", message)


class RateLimit:
    """So many requests from each client in any minute. 0 is no limit."""

    def __init__(self, per_minute: int) -> None:
        self._rate = RateLimitItemPerMinute(per_minute)
        self._window = MovingWindowRateLimiter(MemoryStorage())

    def admit(self, call: Call) -> None:
        """Count a request, or raise a 429 that says when to come back."""
        client = _client(call)
        if self._rate.amount and not self._window.hit(self._rate, client):
            opens = self._window.get_window_stats(self._rate, client).reset_time
            wait = max(1, math.ceil(opens - time.time()))
            message = f"over {self._rate.amount} requests a minute; try again in {wait} s"
            raise ApiError(429, "rate_limit_exceeded", message, headers={"retry-after": str(wait)})


def _client(call: Call) -> str:
    name = str((call.scope.get("client") or [""])[0])
    try:
        address = ipaddress.IPv6Address(name)
    except ValueError:
        return name
    # One subscriber has a whole IPv6 network to pick addresses from.
    network = ipaddress.IPv6Network((int(address), _SUBSCRIBER_BITS), strict=False)
    return str(address.ipv4_mapped or network)
