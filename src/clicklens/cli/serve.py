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
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 4200,
    host: Annotated[
        str, typer.Option(help="Beyond loopback, PREFECT_SERVER_API_AUTH_STRING must be set.")
    ] = "127.0.0.1",
    name: Annotated[
        str, typer.Option(help="Of the deployments. Workspaces that share a server need their own.")
    ] = "clicklens",
) -> None:
    """Start the Prefect server and its UI, and run the schedule until Ctrl-C."""
    from clicklens.atomic import replacing, to_json
    from clicklens.flows.runtime.launch import SERVE_OPTIONS, connected, environment
    from clicklens.flows.server.process import serving, started

    context, url, server = call.context, os.environ.get("PREFECT_API_URL"), None
    workspace, settings = context.workspace, context.settings
    if not url:
        _require_password_beyond_loopback(host)
    config = call.config.resolve() if call.config else None
    options = {"preset": call.preset, "config": config, "assignments": call.assignments or []}
    inherited = {"CLICKLENS_WORKSPACE": str(workspace.root), SERVE_OPTIONS: to_json(options)}

    with ExitStack() as stack:
        announcement = stack.enter_context(serving(workspace))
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
