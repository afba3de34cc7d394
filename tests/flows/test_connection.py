"""How a command finds its Prefect server, which here is the suite's real one."""

import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter

from clicklens.errors import ClicklensError
from clicklens.flows.runtime.connection import prefect_api, ui_url
from clicklens.flows.runtime.pipeline import pipeline

pytestmark = pytest.mark.system

PROFILE = 'active = "team"\n[profiles.team]\nPREFECT_API_URL = "{url}"\n'


@pytest.fixture
def closed_port():
    """A loopback port of our own, on which nothing listens."""
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield ours.getsockname()[1]


@pytest.fixture
def fresh_user(tmp_path, monkeypatch):
    """A home and a working directory without any of Prefect's settings."""
    for name in ("PREFECT_API_URL", "PREFECT_HOME", "PREFECT_PROFILES_PATH"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".prefect").mkdir()
    return tmp_path


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (".prefect/profiles.toml", PROFILE),
        (".env", "PREFECT_API_URL={url}\n"),
        ("prefect.toml", '[api]\nurl = "{url}"\n'),
        ("pyproject.toml", '[tool.prefect]\napi.url = "{url}"\n'),
    ],
)
def test_prefects_own_files_name_the_server(
    prefect_server, fresh_user, board, capsys, file, content
):
    (fresh_user / file).write_text(content.format(url=prefect_server.api_url))

    with prefect_api(board.workspace) as temporary:
        assert temporary is None
        assert os.environ["PREFECT_API_URL"] == prefect_server.api_url
    assert "recorded on the Prefect server at 127.0.0.1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("file", "content"),
    [(".env", b"\xff\xfe"), ("prefect.toml", b'api.request_timeout = "soon"')],
)
def test_a_stray_file_that_prefect_cannot_read_is_explained(clicklens, tmp_path, file, content):
    (tmp_path / file).write_bytes(content)

    result = clicklens("run", "--workspace", ".", status=1)

    assert "Prefect cannot read its settings" in result.stderr


def test_a_temporary_server_records_the_whole_run(board, clicklens, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")
    monkeypatch.delenv("PREFECT_HOME")

    clicklens("pca", Path(__file__).parents[2] / "data" / "sample" / "table.csv")

    with closing(sqlite3.connect(board.workspace.prefect_home / "prefect.db")) as history:
        tasks = history.execute("select name, state_name from task_run").fetchall()
        logs = history.execute("select message from log where task_run_id is null").fetchall()
    assert {state for _, state in tasks} == {"Completed"}
    assert any(name.startswith("write pca report") for name, _ in tasks)
    assert ("Finished in state Completed()",) in logs


def test_a_command_is_recorded_on_the_profiles_server(prefect_server, fresh_user, board):
    (fresh_user / ".prefect/profiles.toml").write_text(PROFILE.format(url=prefect_server.api_url))
    command = [sys.executable, "-m", "clicklens", "run", "--day", "2002-02-02"]
    name = "daily 2002-02-02"

    result = subprocess.run([*command, "--workspace", board.root], capture_output=True, text=True)

    assert "2002-02-02 has no views" in result.stderr
    with get_client(sync_client=True) as client:
        assert client.read_flow_runs(flow_run_filter=FlowRunFilter(name={"any_": [name]}))


def test_prefect_clouds_ui_is_on_its_own_host():
    account = "11111111-1111-1111-1111-111111111111"
    api = f"https://api.prefect.cloud/api/accounts/{account}/workspaces/{account}"

    assert ui_url(api) == f"https://app.prefect.cloud/account/{account}/workspace/{account}"


def test_a_server_that_is_down_is_explained(board, monkeypatch, closed_port):
    monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{closed_port}/api")

    with pytest.raises(ClicklensError, match="does not answer"), prefect_api(board.workspace):
        pass


def test_a_server_that_cannot_start_is_explained(fresh_user, board):
    board.workspace.prefect_home.mkdir(parents=True)
    (board.workspace.prefect_home / "prefect.db").write_text("no database")

    with pytest.raises(ClicklensError, match="did not start"), prefect_api(board.workspace):
        pass


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("ALL_PROXY", "socks5"), ("https_proxy", "socks5h"), ("all_proxy", "socks")],
)
def test_a_socks_proxy_breaks_no_flow(board, monkeypatch, closed_port, capsys, variable, scheme):
    monkeypatch.delenv("no_proxy")
    monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{closed_port}")

    @pipeline("behind a proxy")
    def answer():
        return 42

    with prefect_api(board.workspace):
        assert answer() == 42
    assert ("is ignored" in capsys.readouterr().err) == (scheme == "socks")
