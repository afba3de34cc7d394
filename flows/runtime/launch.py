"""Run a flow from a command. Prefect is imported late, while its server is starting."""

import gc
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.parameters import as_parameters, as_variables, secrets_of
from clicklens.flows.runtime.prefect_internals import flush_events_and_logs, result_of
from clicklens.flows.server.process import LOOPBACK, Server, served_api, started
from clicklens.store.workspace import Workspace

_RECORDING_SECONDS = 10
_STEADY_POLLS = 4


def launch(context: Context, name: str, /, **parameters: Any) -> Any:
    """Run the flow `name` of the module `clicklens.flows.NAME`, and return what it returns.

    The flow is given the context's workspace and overrides, and reads the settings itself.
    """
    with prefect_api(context.workspace, preload=f"clicklens.flows.{name}") as temporary:
        flow = getattr(import_module(f"clicklens.flows.{name}"), name)
        with environment(as_variables(secrets_of(context))):
            state = flow(**(as_parameters(context) | parameters), return_state=True)
        if temporary:
            _await_recording(state.state_details.flow_run_id)
        return result_of(state)


@contextmanager
def prefect_api(workspace: Workspace, preload: str = "prefect") -> Iterator[Server | None]:
    """Point Prefect at PREFECT_API_URL, else the workspace's `serve`, else a temporary server.

    Yields the temporary server, if it started one. Flows launched in the block share it.
    """
    with ExitStack() as stack:
        url, server = os.environ.get("PREFECT_API_URL") or served_api(workspace), None
        if not url:
            server = stack.enter_context(started(workspace, is_temporary=True))
            url = server.api_url
        stack.enter_context(connected(workspace, url, server, preload))
        yield server


@contextmanager
def connected(
    workspace: Workspace, url: str, server: Server | None, preload: str
) -> Iterator[None]:
    """Use one API, here and in child processes. `preload` is imported while the server starts."""
    variables = {"PREFECT_API_URL": url}
    if server or urlsplit(url).hostname == LOOPBACK:
        variables["PREFECT_HOME"] = os.environ.get("PREFECT_HOME", str(workspace.prefect_home))
        unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        variables["no_proxy"] = ",".join(filter(None, [unproxied, urlsplit(url).hostname]))
    password = os.environ.get("PREFECT_SERVER_API_AUTH_STRING")
    if password and (server or url == served_api(workspace)):
        variables["PREFECT_API_AUTH_STRING"] = password
    with environment(variables):
        _import_quickly(preload)
        from prefect.settings import PREFECT_API_URL, temporary_settings

        if server:
            server.wait_until_ready()
        with temporary_settings({PREFECT_API_URL: url}):
            _check_connection(url)
            try:
                yield
            finally:
                if server and server.process.poll() is None:
                    flush_events_and_logs()


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set variables for the block. Prefect and its child processes read them as settings."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


def _import_quickly(module: str) -> None:
    """Import with the garbage collector off, which halves the time that it takes."""
    gc.disable()
    try:
        import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def _check_connection(url: str) -> None:
    from prefect.client.orchestration import get_client

    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except Exception as error:
        is_denied = getattr(getattr(error, "response", None), "status_code", None) in (401, 403)
        remedy = (
            "Set PREFECT_API_AUTH_STRING to its user:password."
            if is_denied
            else "Start it, or unset PREFECT_API_URL to use a temporary server."
        )
        cause = "denies access" if is_denied else "does not answer"
        raise ClicklensError(f"The Prefect server at {url} {cause}. {remedy}") from None


def _await_recording(flow_run: UUID) -> None:
    """The server records tasks a moment after they end: wait until it has caught up."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId

    flush_events_and_logs()
    ours = FlowRunFilter(id=FlowRunFilterId(any_=[flow_run]))
    deadline, counts = time.monotonic() + _RECORDING_SECONDS, []
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            tasks = client.read_task_runs(flow_run_filter=ours)
            counts.append(len(tasks))
            is_steady = counts[-_STEADY_POLLS:] == [len(tasks)] * _STEADY_POLLS
            if is_steady and all(task.state and task.state.is_final() for task in tasks):
                return
            time.sleep(0.03)
