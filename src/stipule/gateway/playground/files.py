"""The page's own files. They hold nothing private, so they need no key."""

import secrets
from functools import partial
from pathlib import Path

from starlette.responses import Response

from stipule.gateway.call import Call
from stipule.gateway.routes import Route

_FOLDER = Path(__file__).with_name("static")
_KINDS = {".css": "text/css", ".js": "text/javascript", ".txt": "text/plain"}
_HEADERS = {"x-content-type-options": "nosniff", "cache-control": "no-cache"}
# CodeMirror writes its styles into one element, which the nonce admits.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)


async def _page(_: Call) -> Response:
    nonce = secrets.token_urlsafe(16)
    page = (_FOLDER / "index.html").read_text(encoding="utf-8").replace("{nonce}", nonce)
    policy = {"content-security-policy": _POLICY.format(nonce=nonce)}
    return Response(page, 200, _HEADERS | policy, "text/html")


async def _file(path: Path, _: Call) -> Response:
    return Response(path.read_bytes(), 200, _HEADERS, _KINDS[path.suffix])


def _route(path: Path) -> Route:
    address = f"/playground/{path.relative_to(_FOLDER).as_posix()}"
    return Route("GET", address, partial(_file, path), guarded=False)


ROUTES = [
    Route("GET", "/", _page, guarded=False),
    *(_route(path) for path in sorted(_FOLDER.rglob("*")) if path.suffix in _KINDS),
]
