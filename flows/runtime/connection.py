"""Which Prefect server records a command's runs, and the connection to it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from clicklens.errors import ClicklensError
from clicklens.flows.runtime.environment import (
    environment,
    import_quickly,
    prefect_environment,
    prefect_setting,
)
from clicklens.flows.runtime.prefect_internals import flush_events_and_logs
from clicklens.flows.server.process import Server, served_api, started
from clicklens.origins import is_loopback
from clicklens.store.workspace import Workspace

SERVER_OF = "CLICKLENS_SERVER_OF"
"""The variable that tells a run whose server records it. Empty for one that we did not start."""


@contextmanager
def prefect_api(workspace: Workspace, preload: str = "prefect") -> Iterator[Server | None]:
    """Use the server in Prefect's settings, else the workspace's `serve`, else a temporary one.

    Yields the temporary server, if it started one. Flows launched in the block share it.
    """
    with prefect_environment(workspace), ExitStack() as stack:
        url, server = prefect_setting("PREFECT_API_URL") or served_api(workspace), None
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
            try:
                yield
            finally:
                if server and server.process.poll() is None:
                    flush_events_and_logs()


def ui_url(api_url: str) -> str:
    """Where the UI of somebody else's server is. Prefect Cloud has it on another host."""
    from prefect.settings import Settings

    return Settings.model_validate({"api": {"url": api_url}}).ui_url or api_url


def describe_failure(error: Exception) -> str:
    """What went wrong with a request, as the end of a sentence about the server."""
    import httpx

    if isinstance(error, httpx.HTTPStatusError):
        status = error.response.status_code
        return "denies access" if status in (401, 403) else f"answers with HTTP status {status}"
    if isinstance(error, httpx.TransportError | TimeoutError):
        return "does not answer"
    return f"cannot be used ({error})"


def _check_connection(url: str) -> None:
    from prefect.client.orchestration import get_client

    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except Exception as error:
        cause = describe_failure(error)
        remedy = (
            "Set PREFECT_API_AUTH_STRING to its user:password, or run `prefect cloud login`."
            if cause == "denies access"
            else "The address is PREFECT_API_URL, from the environment or from Prefect's settings "
            "(see `prefect config view`). Check it and any proxy, or set PREFECT_API_URL to an "
            "empty value to let clicklens start a server."
        )
        raise ClicklensError(f"The Prefect server at {url} {cause}. {remedy}") from None
