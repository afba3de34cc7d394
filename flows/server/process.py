"""A Prefect server as a child process, and finding the one that a workspace already has."""

import atexit
import os
import socket
import subprocess
import sys
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from clicklens.errors import ClicklensError
from clicklens.store.workspace import Workspace

LOOPBACK = "127.0.0.1"
_START_SECONDS = 300
# A temporary server only records runs, so it needs none of these.
_IDLE_SERVICES = ("TRIGGERS", "EVENT_PERSISTER", "DB_VACUUM")


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def api_url(self) -> str:
        return f"{self.url}/api"

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def wait_until_ready(self) -> None:
        """The port is open already, so a single request waits until the server answers or ends."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            direct.open(f"{self.api_url}/health", timeout=_START_SECONDS).close()
        except OSError:
            raise ClicklensError(
                f"The Prefect server did not start: see {self.log}. Its database holds only the "
                "history of runs, and may be moved away if it is damaged."
            ) from None


def start_server(
    workspace: Workspace,
    host: str = LOOPBACK,
    port: int = 0,
    *,
    is_temporary: bool,
    hosts: Sequence[str] = (),
) -> Server:
    """Start a server without waiting for it. Call this in `prefect_environment`.

    The server lasts as long as this process, because Prefect sends its last events and logs as the
    interpreter exits. `hosts` are the further names by which the server may be reached.
    """
    workspace.prefect_home.mkdir(parents=True, exist_ok=True)
    log = workspace.prefect_home / "server.log"
    with _listening(host, port) as listener, log.open("ab") as output:
        url = _url(*listener.getsockname()[:2])
        arguments = [str(listener.fileno()), "temporary" if is_temporary else "lasting", *hosts]
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "clicklens.flows.server.main", *arguments],
            env={**_defaults(workspace, url, is_temporary), **os.environ},
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,  # so that Ctrl-C leaves it running, to record the cancellation
        )
    atexit.register(process.communicate)  # closes its input, which ends it, and waits
    return Server(url, process, log)


@contextmanager
def sole_server(workspace: Workspace) -> Iterator[Path]:
    """Keep a second `serve` off the workspace. Yields the file for announcing the API's URL."""
    announcement, lock = _announcement(workspace)
    announcement.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        raise ClicklensError(f"{workspace.root} is served already. Stop that one first.") from None
    try:
        announcement.unlink(missing_ok=True)
        yield announcement
    finally:
        announcement.unlink(missing_ok=True)
        lock.release()


def served_api(workspace: Workspace) -> str | None:
    """The API of the workspace's running `serve`, if there is one.

    A `serve` that was killed leaves its URL behind, so the URL counts only while the lock is held.
    """
    announcement, lock = _announcement(workspace)
    with suppress(FileNotFoundError):
        url = announcement.read_text()
        try:
            with lock.acquire(blocking=False):
                return None
        except Timeout:
            return url
    return None


def _announcement(workspace: Workspace) -> tuple[Path, FileLock]:
    return workspace.prefect_home / "serve.url", FileLock(workspace.prefect_home / "serve.lock")


def _listening(host: str, port: int) -> socket.socket:
    """Open the port here, not in the child: the address is known at once, and stays ours."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise ClicklensError(
            f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another --port or --host."
        ) from None


def _url(address: str, port: int) -> str:
    address = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def _defaults(workspace: Workspace, url: str, is_temporary: bool) -> Mapping[str, str]:
    common = {
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": url,
        "PREFECT_SERVER_UI_API_URL": "/api",
        # Prefect would unpack its UI into its own package, which may be read-only.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(workspace.prefect_home / "ui"),
    }
    if not is_temporary:
        # Prefect would look for schedules that are due only once a minute.
        return {**common, "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "20"}
    return {
        **common,
        **{f"PREFECT_SERVER_SERVICES_{name}_ENABLED": "false" for name in _IDLE_SERVICES},
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    }
