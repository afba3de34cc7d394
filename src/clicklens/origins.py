"""Keep other sites' web pages away from a server of ours.

A page on any site can make its visitor's browser send a POST to 127.0.0.1. CORS only hides the
answer, so the request has to be refused by its Origin. The site can also point its own name at
127.0.0.1 (DNS rebinding). Origin and Host then agree, so it has to be refused by its Host.
"""

import ipaddress
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose


class SameOrigin:
    """ASGI middleware that answers 403 to a foreign Origin or Host.

    `hosts` are the further names by which the server is known, such as a proxy's. Without any,
    a request from another machine may use any name, since we cannot know the right ones.
    """

    def __init__(self, app: ASGIApp, hosts: Iterable[str] = ()) -> None:
        self.app = app
        self.hosts = {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] != "lifespan" and (header := self._foreign_header(scope)):
            detail = f"This {header} is refused. If it is yours, add its name to allowed_hosts."
            is_http = scope["type"] == "http"
            app = JSONResponse({"detail": detail}, 403) if is_http else WebSocketClose()
        await app(scope, receive, send)

    def _foreign_header(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        address, _ = scope.get("server") or ("", None)  # where the connection came in
        if host and not self._is_our_name(_name(f"//{host}"), address):
            return "Host"
        if origin is None or _name(origin) in self.hosts:
            return None
        return None if origin.lower() in (f"http://{host}", f"https://{host}") else "Origin"

    def _is_our_name(self, name: str, address: str) -> bool:
        if name in self.hosts or name in (address, "0.0.0.0") or is_loopback(name):
            return True
        return not (self.hosts or is_loopback(address))


def is_loopback(host: str) -> bool:
    """Whether a name or an address can only mean this machine."""
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


def _name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
