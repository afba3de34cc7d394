"""The token that callers must show, if the server has one.

A person gives it once, in a form. The browser then gets a signed cookie, which expires. A browser
sends cookies to every port of a host, so this one holds no token, and opens only the pages.
"""

import hmac
import time
from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

SIGN_IN_PATH = "/sign-in"
PAGE_PATHS = ("/", "/ad")
_OPEN_PATH = "/health"  # for load balancers, which seldom can send a header
_SESSION_SECONDS = 12 * 3600


class Token:
    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        self._cookie = f"clicklens-{self._signed('name')[:4]}"  # two servers may share a host

    def is_same(self, shown: bytes) -> bool:
        return hmac.compare_digest(shown.strip(), self._secret)

    def is_in_header(self, request: Request) -> bool:
        scheme, _, shown = request.headers.get("authorization", "").partition(" ")
        return self.is_same(shown.encode("latin-1")) and scheme.lower() == "bearer"

    def remember(self, response: Response, *, is_secure: bool) -> None:
        end = str(int(time.time()) + _SESSION_SECONDS)
        value = f"{end}.{self._signed(end)}"
        response.set_cookie(self._cookie, value, secure=is_secure, httponly=True, samesite="lax")

    def is_remembered(self, request: Request) -> bool:
        end, _, signature = request.cookies.get(self._cookie, "").partition(".")
        is_ours = hmac.compare_digest(signature.encode(), self._signed(end).encode())
        return is_ours and time.time() < int(end)

    def _signed(self, text: str) -> str:
        return hmac.new(self._secret, f"explorer {text}".encode(), "sha256").hexdigest()


class RequireToken:
    """ASGI middleware, so that a request without the token is refused before its body is read.

    `ask` gives the page on which a person can type it.
    """

    def __init__(self, app: ASGIApp, token: Token, ask: Callable[[Request], Response]) -> None:
        self.app, self._token, self._ask = app, token, ask

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_guarded = scope["type"] == "http" and scope["path"] not in (_OPEN_PATH, SIGN_IN_PATH)
        refusal = self._refusal(Request(scope)) if is_guarded else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, request: Request) -> Response | None:
        if self._token.is_in_header(request):
            return None
        if request.scope["path"] in PAGE_PATHS:
            return None if self._token.is_remembered(request) else self._ask(request)
        detail = "Send the server's token, in the header Authorization: Bearer TOKEN."
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})


def describe_token(schema: dict[str, Any]) -> None:
    """Add the rule to an OpenAPI schema."""
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}]
    schema["paths"][_OPEN_PATH]["get"]["security"] = []
