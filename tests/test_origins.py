import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from clicklens.origins import SameOrigin

LOCAL, NETWORK = "127.0.0.1:4200", "192.0.2.7:4200"


async def greet(socket):
    await socket.accept()
    await socket.send_text("hello")
    await socket.close()


def client(address, hosts=()):
    """The app in this process, as if a connection had come in at `address`."""
    post = Route("/", lambda request: PlainTextResponse("done"), methods=["POST"])
    app = Starlette(routes=[post, WebSocketRoute("/events", greet)])
    return TestClient(SameOrigin(app, hosts), base_url=f"http://{address}")


@pytest.mark.parametrize(
    ("address", "hosts", "headers"),
    [
        (LOCAL, [], {}),
        (LOCAL, [], {"Origin": "http://127.0.0.1:4200"}),
        (LOCAL, [], {"Host": "LocalHost:9000", "Origin": "http://localhost:9000"}),  # a tunnel
        (LOCAL, [], {"Host": "[::1]:4200", "Origin": "http://[::1]:4200"}),
        (LOCAL, ["Ops.example"], {"Host": "ops.example", "Origin": "https://ops.example"}),
        (LOCAL, ["ops.example"], {"Origin": "https://ops.example"}),  # the proxy rewrote Host
        (NETWORK, [], {"Host": "ranker:4200"}),
        (NETWORK, ["ops.example"], {}),  # a health check, by address
    ],
)
def test_our_own_pages_and_programs_are_served(address, hosts, headers):
    assert client(address, hosts).post("/", headers=headers).text == "done"


@pytest.mark.parametrize(
    ("address", "hosts", "headers", "refused"),
    [
        (LOCAL, [], {"Origin": "https://other.example"}, "Origin"),
        (LOCAL, [], {"Origin": "http://127.0.0.1:8000"}, "Origin"),
        (LOCAL, [], {"Origin": "null"}, "Origin"),
        (LOCAL, [], {"Origin": "http://["}, "Origin"),
        (LOCAL, ["ops.example"], {"Origin": "https://ops.example.other.example"}, "Origin"),
        (NETWORK, [], {"Origin": "https://other.example"}, "Origin"),
        (LOCAL, [], {"Host": "other.example:4200", "Origin": "http://other.example:4200"}, "Host"),
        (LOCAL, [], {"Host": "127.0.0.1.other.example"}, "Host"),
        (LOCAL, [], {"Host": "["}, "Host"),
        (NETWORK, ["ops.example"], {"Host": "other.example"}, "Host"),
    ],
)
def test_a_foreign_origin_or_host_is_refused(address, hosts, headers, refused):
    answer = client(address, hosts).post("/", headers=headers)

    assert answer.status_code == 403
    assert answer.json()["detail"].startswith(f"This {refused} is refused.")


def test_websockets_are_guarded_too():
    url = f"ws://{LOCAL}/events"
    with client(LOCAL) as ours:
        with ours.websocket_connect(url) as socket:
            assert socket.receive_text() == "hello"
        with (
            pytest.raises(WebSocketDisconnect),
            ours.websocket_connect(url, headers={"Origin": "https://other.example"}),
        ):
            pass
