"""Clients that stall, on a real uvicorn in this process."""

import asyncio
import socket
from contextlib import suppress

import pytest
import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from clicklens.serving.api import connection

HEAD = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n"


async def slow_app(scope, receive, send):
    with suppress(ClientDisconnect):
        await Request(scope, receive).body()
        await asyncio.sleep(0.3)
        await Response("done")(scope, receive, send)


def until_closed(sent, then_stop=False):
    """All that the server answers before it closes the connection."""

    async def talk(listener):
        config = uvicorn.Config(
            slow_app,
            http=connection.TimedConnection,
            lifespan="off",
            log_config=None,
            timeout_keep_alive=0,
        )
        server = uvicorn.Server(config)
        with socket.create_connection(listener.getsockname()) as client:
            client.sendall(sent)
            serving = asyncio.create_task(server.serve([listener]))
            while then_stop and not server.server_state.tasks:
                await asyncio.sleep(0.01)
            server.should_exit = then_stop
            reader, writer = await asyncio.open_connection(sock=client)
            answer = await reader.read()
            writer.close()
            server.should_exit = True
            await serving
        return answer

    with socket.create_server(("127.0.0.1", 0)) as listener:
        return asyncio.run(asyncio.wait_for(talk(listener), 20))


@pytest.mark.parametrize("sent", [b"", HEAD[:20], HEAD + b"{", HEAD + b"{}"])
def test_a_stalled_client_is_closed_but_a_slow_answer_is_not(monkeypatch, sent):
    monkeypatch.setattr(connection, "STALL_SECONDS", 0.1)

    assert until_closed(sent).endswith(b"done") == sent.endswith(b"{}")


@pytest.mark.parametrize("body", [b"{", b"{}"])
def test_stopping_waits_for_an_answer_but_not_for_a_stalled_client(monkeypatch, body):
    monkeypatch.setattr(connection, "STOP_SECONDS", 0.05)

    assert until_closed(HEAD + body, then_stop=True).endswith(b"done") == (body == b"{}")
