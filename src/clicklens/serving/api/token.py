"""The bearer token that callers must show, if the server has one."""

import hmac
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_OPEN_PATH = "/health"  # for load balancers, which seldom can send a header


class RequireToken:
    """ASGI middleware, so that a request without the token is refused before its body is read."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] == "http" and scope["path"] != _OPEN_PATH and not self._is_shown(scope):
            detail = "Send the server's token, in the header Authorization: Bearer TOKEN."
            app = JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send)

    def _is_shown(self, scope: Scope) -> bool:
        scheme, _, shown = Headers(scope=scope).get("authorization", "").partition(" ")
        is_equal = hmac.compare_digest(shown.strip().encode("latin-1"), self._token)
        return scheme.lower() == "bearer" and is_equal


def describe_token(schema: dict[str, Any]) -> None:
    """Add the rule to an OpenAPI schema."""
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}]
    schema["paths"][_OPEN_PATH]["get"]["security"] = []
