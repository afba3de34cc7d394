"""`clicklens serve`."""

import ipaddress
import os
from contextlib import ExitStack
from typing import Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.errors import UsageError


@command
def serve(
    call: Invocation,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port of the UI; 0 takes any free one.")
    ] = 4200,
    host: Annotated[
        str,
        typer.Option(
            help="The address to listen on. Any but loopback needs a password, given in "
            "PREFECT_SERVER_API_AUTH_STRING."
        ),
    ] = "127.0.0.1",
    name: Annotated[
        str,
        typer.Option(
            help="The name of the deployments. Workspaces on one server each need their own."
        ),
    ] = "clicklens",
) -> None:
    """Start the Prefect server and its UI, and run the schedule until Ctrl-C."""
    from clicklens.atomic import replacing
    from clicklens.flows.runtime.launch import connected, environment
    from clicklens.flows.runtime.parameters import as_variables
    from clicklens.flows.server.process import sole_server, started

    context, url, server = call.context, os.environ.get("PREFECT_API_URL"), None
    workspace, settings = context.workspace, context.settings
    if not url:
        _require_password_beyond_loopback(host)
    inherited = {"CLICKLENS_WORKSPACE": str(workspace.root), **as_variables(context.overrides)}

    with ExitStack() as stack:
        announcement = stack.enter_context(sole_server(workspace))
        workspace.logs.mkdir(exist_ok=True)
        if not url:
            server = stack.enter_context(started(workspace, host, port, is_temporary=False))
            url = server.api_url
        stack.enter_context(environment(inherited))
        stack.enter_context(connected(workspace, url, server, "clicklens.flows.daily"))
        from clicklens.flows.server.deployments import deployments, serve_until_stopped

        def announce() -> None:
            with replacing(announcement) as draft:
                draft.write_text(url)
            cron, page = settings.schedule.cron, url.rstrip("/").removesuffix("/api")
            call.emit(
                {"url": page, "api_url": url, "cron": cron, "timezone": settings.timezone},
                f"Serving {workspace.root} at {page}",
                f"The daily flow runs at '{cron}' ({settings.timezone})."
                if cron
                else "Nothing is scheduled.",
                "Ctrl-C stops it.",
            )

        serve_until_stopped(deployments(context, name), server, announce)


def _require_password_beyond_loopback(host: str) -> None:
    try:
        is_loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_loopback = host == "localhost"
    _, _, password = os.environ.get("PREFECT_SERVER_API_AUTH_STRING", "").partition(":")
    if not (is_loopback or password):
        raise UsageError(
            f"Whoever reaches {host} could run code as you. Set PREFECT_SERVER_API_AUTH_STRING "
            "to user:password first."
        )
