"""Refuse a schedule whose parameters hold a secret. Prefect checks no schedule against the form."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clicklens.flows.runtime.parameters import NO_SECRETS, without_secrets

_SAVES_SCHEDULES = re.compile(r"/deployments(/[^/]*|/[^/]+/schedules.*)?$")


@dataclass(frozen=True)
class ScheduleGuard:
    """ASGI middleware. It answers 409, as Prefect does when a form's rule is broken."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") not in ("POST", "PATCH") or not _SAVES_SCHEDULES.search(
            scope["path"]
        ):
            return await self.app(scope, receive, send)
        request, app = Request(scope, receive), self.app
        unread: list[Message] = [{"type": "http.request", "body": await request.body()}]
        with suppress(ValueError):  # Prefect says what is wrong with the JSON
            if _holds_secret(await request.json()):
                app = JSONResponse({"detail": NO_SECRETS}, 409)

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await app(scope, receive_again, send)


def _holds_secret(saved: Any) -> bool:
    """`saved` is a schedule, a list of them, or a deployment."""
    if isinstance(saved, list):
        return any(map(_holds_secret, saved))
    if not isinstance(saved, dict):
        return False
    own = saved.get("parameters")
    is_secret = isinstance(own, dict) and without_secrets(own) != own
    return is_secret or _holds_secret(saved.get("schedules"))
