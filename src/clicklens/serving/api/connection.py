"""Close a connection whose client stalls. uvicorn limits only the wait between two requests."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

STALL_SECONDS = 30.0
"""How long a client may take to send a whole request."""
STOP_SECONDS = 5.0
"""How long it still has, once the server is told to stop."""


class TimedConnection(H11Protocol):
    _timer: asyncio.TimerHandle | None = None
    _is_idle = True

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._allow(STALL_SECONDS)

    def data_received(self, data: bytes) -> None:
        if self._is_idle:  # only a request's first bytes start the clock, so a trickle ends too
            self._is_idle = False
            self._allow(STALL_SECONDS)
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._is_idle = True
        self._allow(self.timeout_keep_alive + STALL_SECONDS)  # the client may never read the answer
        super().on_response_complete()

    def shutdown(self) -> None:
        self._allow(STOP_SECONDS)
        super().shutdown()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def _allow(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self._close_if_stalled)

    def _close_if_stalled(self) -> None:
        request = self.cycle
        is_our_turn = request and not (request.more_body or request.response_complete)
        if is_our_turn and not self.flow.write_paused:
            self._allow(STOP_SECONDS)
        else:
            self.transport.abort()
