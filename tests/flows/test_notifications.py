"""Every receiver here is a mock of our own, on loopback."""

import email
import email.policy
import json
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from uuid import uuid4

import pytest
import trustme
from apprise import Apprise
from prefect.client.schemas.objects import FlowRun
from prefect.states import Completed, Failed

from clicklens.errors import UsageError
from clicklens.flows.refresh import refresh
from clicklens.flows.runtime.notifications import notify, require_known_services

TEXT = "Clicks fell by half on 2026-03-04"
SLACK, DISCORD = "slack://T00000000/B00000000/s3cret", "discord://1234567890/s3cret"


@pytest.fixture(autouse=True)
def prefect_server():
    """None is needed."""


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def receiver(status=200, **headers):
    """An HTTP server that keeps the JSON documents that it is sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.server.documents.append(json.loads(body))
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b"ok")

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.documents, server.url = [], f"http://127.0.0.1:{server.server_port}"
    return server


def aim(monkeypatch, service, attribute, server):
    """Slack's and Discord's addresses are fixed, as an attribute of Apprise's class for each."""
    monkeypatch.setattr(type(Apprise.instantiate(service)), attribute, server.url)
    assert getattr(Apprise.instantiate(service), attribute) == server.url


def test_a_scheduled_refresh_that_keeps_failing_alerts_once(make_context):
    with running(receiver()) as server:
        context = make_context()
        context.workspace.root.mkdir(exist_ok=True)
        context.workspace.settings_file.write_text(f"webhook: {server.url}")
        parameters = {"workspace": context.workspace.root}
        run = FlowRun(flow_id=uuid4(), parameters=parameters, auto_scheduled=True)
        states = [Failed(message=text) for text in ("down at 10:05", "down at 10:10", "disk full")]
        for state in (*states, Completed(name="Skipped"), states[2], Completed(), states[2]):
            [hook] = refresh.on_failure_hooks if state.is_failed() else refresh.on_completion_hooks
            hook(refresh, run, state)
    causes = [document["text"].partition("failed: ")[2] for document in server.documents]
    assert causes == ["down at 10:05", "disk full", "disk full"]


def test_the_webhook_gets_one_json_document(make_context):
    with running(receiver()) as hook:
        context = make_context(f"webhook={hook.url}/hook")
        notify(context, "alert", TEXT, day=date(2026, 3, 4), kind="tracking")

    details = {"workspace": str(context.workspace.root), "day": "2026-03-04", "kind": "tracking"}
    assert hook.documents == [{"event": "alert", "text": TEXT, **details}]


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_is_a_warning(make_context, capsys, status):
    with running(receiver(status, Location="/moved")) as hook:
        notify(make_context(f"webhook={hook.url}/s3cret"), "alert", TEXT)

    warning = capsys.readouterr().err
    assert "a redirect would lose the message" in warning
    assert "s3cret" not in warning
    assert len(hook.documents) == 1


def test_a_dead_webhook_is_a_warning_that_keeps_its_secret(make_context, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/s3cret"
        notify(make_context(f"webhook={url}"), "alert", TEXT)

    warning = capsys.readouterr().err
    assert "did not take the message" in warning
    assert "s3cret" not in warning


def test_slack_and_discord_get_the_text_and_nobody_is_called(make_context, monkeypatch, capsys):
    with running(receiver()) as slack, running(receiver()) as discord:
        aim(monkeypatch, SLACK, "webhook_url", slack)
        aim(monkeypatch, DISCORD, "notify_url", discord)
        context = make_context(f"notify=['{SLACK}', '{DISCORD}']")
        notify(context, "failure", f"{TEXT} in @everyone and <!channel>")

    assert capsys.readouterr().err == ""
    [to_slack], [to_discord] = slack.documents, discord.documents
    for text in (to_slack["attachments"][0]["text"], to_discord["content"]):
        assert TEXT.replace("-", "") in text.replace("\\", "").replace("-", "")
        assert "@everyone" not in text
        assert "<!channel>" not in text


def test_a_long_text_reaches_discord_whole_in_parts_that_it_takes(make_context, monkeypatch):
    words = [f"file_{number}.csv" for number in range(400)]
    with running(receiver()) as discord:
        aim(monkeypatch, DISCORD, "notify_url", discord)
        notify(make_context(f"notify={DISCORD}"), "alert", " ".join(words))

    parts = [document["content"] for document in discord.documents]
    assert max(map(len, parts)) <= 2000
    assert set(words) <= set(" ".join(parts).replace("\\", "").split())


def test_teams_gets_a_card(make_context, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    teams = receiver(202)
    teams.socket = tls.wrap_socket(teams.socket, server_side=True)

    with running(teams):
        url = f"workflows://127.0.0.1:{teams.server_port}/3f1a/s3cret"
        notify(make_context(f"notify={url}"), "alert", "Clicks fell by half")

    [card] = teams.documents[0]["attachments"]
    assert card["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert "Clicks fell by half" in [block.get("text") for block in card["content"]["body"]]


def test_mail_has_a_subject_and_the_text(make_context):
    letters = []

    class Smtp(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 mock\r\n")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    letters.append(b"".join(iter(self.rfile.readline, b".\r\n")))
                self.wfile.write(b"250 ok\r\n")

    with running(socketserver.TCPServer(("127.0.0.1", 0), Smtp)) as server:
        address = f"127.0.0.1:{server.server_address[1]}"
        url = f"mailto://{address}?smtp=127.0.0.1&from=board@example.com&to=ops@example.com"
        assert Apprise.instantiate(url).smtp_host == "127.0.0.1"
        notify(make_context(f"notify={url}"), "alert", TEXT, day=date(2026, 3, 4))

    [letter] = [email.message_from_bytes(raw, policy=email.policy.default) for raw in letters]
    assert (letter["To"], letter["Subject"]) == (
        "ops@example.com",
        "clicklens alert: workspace, 2026-03-04",
    )
    assert TEXT in letter.get_body(["plain"]).get_content()


def test_one_bad_service_does_not_stop_the_others(make_context, monkeypatch, capsys):
    with running(receiver(404)) as slack, running(receiver()) as discord:
        aim(monkeypatch, SLACK, "webhook_url", slack)
        aim(monkeypatch, DISCORD, "notify_url", discord)
        context = make_context(f"notify=['slak://s3cret', '{SLACK}', '{DISCORD}']")
        notify(context, "alert", TEXT)

    warnings = capsys.readouterr().err
    assert "Entry 1 of the setting notify" in warnings
    assert "Slack did not take the message" in warnings
    assert "s3cret" not in warnings
    assert len(discord.documents) == 1
    with pytest.raises(UsageError, match="Entry 1"):
        require_known_services(context)
