"""A real PostgreSQL and a real S3 server, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from clicklens.settings.loading import load_settings

PASSWORD = "s3cr@t/pass word"


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if found is None:
        give_up = pytest.fail if os.environ.get("CLICKLENS_REQUIRE_SERVERS") else pytest.skip
        give_up(f"no {name} on PATH; .ci/run installs it")
    return Path(found)


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in held]


@contextmanager
def running(command, try_it, **options):
    """Yield once `try_it` no longer raises."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet, **options) as server:
        try:
            deadline = time.monotonic() + 120
            while True:
                try:
                    try_it()
                    break
                except Exception:
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise
                    time.sleep(0.3)
            yield
        finally:
            server.kill()


@pytest.fixture
def closed_port():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def with_sources(board):
    """`with_sources({...}, timezone=...)` writes the workspace's settings, and gives its board."""

    def configure(*sources, **others):
        path = board.workspace.settings_file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"sources": sources, **others}))
        board.context = replace(board.context, settings=load_settings(path))
        return board

    return configure


@pytest.fixture(scope="module")
def postgres_port():
    initdb = program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))
    psycopg = pytest.importorskip("psycopg")
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root
    [port] = free_ports(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, **user)
        options = ["-U", "board", "-A", "password", "--pwfile", "password", "-E", "UTF8", "-N"]
        subprocess.run([initdb, *options, "data"], cwd=folder, check=True, **user)
        command = [initdb.with_name("postgres"), "-D", "data", "-p", port, "-h", "127.0.0.1"]
        login = {"host": "127.0.0.1", "port": port, "user": "board", "password": PASSWORD}

        def log_in():
            psycopg.connect(dbname="postgres", **login).close()

        with running([*command, "-k", folder], log_in, cwd=folder, **user):
            yield port


@pytest.fixture
def postgres(postgres_port, monkeypatch):
    """A connection to an empty database, whose `url` takes its password from the environment."""
    import psycopg

    monkeypatch.setenv("BOARD_DB", PASSWORD)
    login = {"host": "127.0.0.1", "port": postgres_port, "user": "board", "password": PASSWORD}
    with psycopg.connect(dbname="postgres", autocommit=True, **login) as connection:
        connection.execute("drop schema public cascade; create schema public")
        connection.url = f"postgresql://board:${{BOARD_DB}}@127.0.0.1:{postgres_port}/postgres"
        yield connection


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """The file system of a server that has the bucket `board`, and that the environment names."""
    weed, s3fs = program("weed"), pytest.importorskip("s3fs")
    folder = tmp_path_factory.mktemp("s3")
    names = [
        f"{part}.port{end}" for part in ("master", "volume", "filer", "s3") for end in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [weed, "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}"]
    command += ["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=8", "-volume.minFreeSpace=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": "board-key",
        "AWS_SECRET_ACCESS_KEY": "board-s3-secret",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        system = s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)

        def write_a_file():
            socket.create_connection(("127.0.0.1", ports["s3.port"])).close()
            system.makedirs("board", exist_ok=True)
            system.pipe("board/ready", b"ready")

        with running(command, write_a_file, cwd=folder):
            yield system
