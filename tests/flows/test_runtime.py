import errno
import socket

import pytest

from clicklens.errors import ClicklensError
from clicklens.flows.runtime.launch import prefect_api
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.flows.runtime.webhook import notify
from clicklens.tasks.step import step


@pytest.fixture
def closed_port():
    """A loopback port of our own, on which nothing listens."""
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield ours.getsockname()[1]


@pytest.mark.parametrize(
    ("error", "tries"),
    [
        (OSError(errno.ESTALE, "stale"), 3),
        (OSError(errno.ENOSPC, "full"), 1),
        (ClicklensError(), 1),
    ],
)
def test_only_transient_errors_are_retried(error, tries):
    calls = []

    @step
    def fail():
        calls.append(error)
        raise error

    @pipeline("failing")
    def failing():
        fail.with_options(retry_delay_seconds=0)()

    with pytest.raises(type(error)):
        failing()
    assert len(calls) == tries


def test_a_server_that_is_down_is_explained(make_context, monkeypatch, closed_port):
    monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{closed_port}/api")

    with (
        pytest.raises(ClicklensError, match="does not answer"),
        prefect_api(make_context().workspace),
    ):
        pass


def test_a_dead_webhook_is_a_warning_that_keeps_its_secret(make_context, closed_port, capsys):
    notify(make_context(f"webhook=http://127.0.0.1:{closed_port}/s3cret"), "alert", "Hello")

    warning = capsys.readouterr().err
    assert "did not take the message" in warning
    assert "s3cret" not in warning
