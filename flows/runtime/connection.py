"""Which Prefect server records a command's runs, and the connection to it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from urllib.parse import urlsplit

from clicklens.console import note
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.environment import (
    environment,
    import_quickly,
    prefect_environment,
    prefect_setting,
)
from clicklens.flows.server.process import Server, served_api, start_server
from clicklens.origins import is_loopback
from clicklens.store.workspace import Workspace

SERVER_OF = "CLICKLENS_SERVER_OF"
"""The variable that names the workspace whose own server records a run. Empty for any other."""

_RECORDING_SECONDS = 5
_STEADY_POLLS = 4


@contextmanager
def prefect_api(workspace: Workspace, preload: str = "prefect") -> Iterator[Server | None]:
    """Use the server in Prefect's settings, else the workspace's `serve`, else a temporary one.

    Yields the temporary server, if it started one. Flows launched in the block share it.
    """
    with prefect_environment(workspace):
        url, server, since = configured_api() or served_api(workspace), None, datetime.now(UTC)
        if not url:
            server = start_server(workspace, is_temporary=True)
            url = server.api_url
        with connected(workspace, url, server, preload):
            try:
                yield server
            finally:
                if server and server.is_running:
                    _await_recording(since)


@contextmanager
def connected(
    workspace: Workspace, url: str, server: Server | None, preload: str
) -> Iterator[None]:
    """Use one API, here and in child processes. `preload` is imported while the server starts."""
    chosen, unproxied, host = {"PREFECT_API_URL": url}, {}, urlsplit(url).hostname or ""
    is_ours = server is not None or url == served_api(workspace)
    if is_ours and (password := prefect_setting("PREFECT_SERVER_API_AUTH_STRING")):
        chosen["PREFECT_API_AUTH_STRING"] = password
    if is_ours or is_loopback(host):
        others = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        unproxied["no_proxy"] = "*" if others == "*" else ",".join(filter(None, [others, host]))
    with environment(chosen | unproxied | {SERVER_OF: str(workspace.root) if is_ours else ""}):
        import_quickly(preload)
        from prefect import settings

        if server:
            server.wait_until_ready()
        # If Prefect was imported earlier, it has not seen the variables.
        with settings.temporary_settings({getattr(settings, k): v for k, v in chosen.items()}):
            _check_connection(url)
            yield


def ui_url(api_url: str) -> str:
    """Where the UI of somebody else's server is. Prefect Cloud has it on another host."""
    from prefect.settings import Settings

    return Settings.model_validate({"api": {"url": api_url}}).ui_url or api_url


def configured_api() -> str | None:
    """The server that Prefect's settings name. One from a file is announced: it may be a stray."""
    url = prefect_setting("PREFECT_API_URL")
    if url and "PREFECT_API_URL" not in os.environ:
        note(
            f"Runs are recorded on the Prefect server at {urlsplit(url).hostname}, which a .env, "
            "a TOML file or a profile names. An empty PREFECT_API_URL= overrules that."
        )
    return url


def _check_connection(url: str) -> None:
    import httpx
    from prefect.client.orchestration import get_client

    remedy = (
        "The address is PREFECT_API_URL, from the environment or from Prefect's settings (see "
        "`prefect config view`). Check it and any proxy, or set PREFECT_API_URL to an empty value "
        "to let clicklens start a server."
    )
    try:
        with get_client(sync_client=True) as client:
            client.hello()
        return
    except httpx.HTTPStatusError as error:
        cause = f"answers with HTTP status {error.response.status_code}"
        if error.response.status_code in (401, 403):
            cause = "denies access"
            remedy = (
                "Set PREFECT_API_AUTH_STRING to its user:password, or run `prefect cloud login`."
            )
    except httpx.TransportError:
        cause = "does not answer"
    except Exception as error:
        cause = f"cannot be used ({error})"
    raise ClicklensError(f"The Prefect server at {url} {cause}. {remedy}")


def _await_recording(since: datetime) -> None:
    """The server records a task a moment after it ends. Wait until the latest ones are recorded."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import TaskRunFilter
    from prefect.client.schemas.sorting import TaskRunSort

    recent = TaskRunFilter.model_validate({"start_time": {"after_": since}})
    deadline, seen = time.monotonic() + _RECORDING_SECONDS, []
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            tasks = client.read_task_runs(
                task_run_filter=recent, sort=TaskRunSort.EXPECTED_START_TIME_DESC, limit=5
            )
            seen.append([task.id for task in tasks])
            is_steady = seen[-_STEADY_POLLS:] == [seen[-1]] * _STEADY_POLLS
            if is_steady and all(task.state and task.state.is_final() for task in tasks):
                return
            time.sleep(0.03)
