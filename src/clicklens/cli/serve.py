"""`clicklens serve`."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.errors import UsageError

if TYPE_CHECKING:
    from clicklens.flows.server.registration import SavedSchedule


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
    import asyncio

    from clicklens.atomic import replacing
    from clicklens.console import note
    from clicklens.flows.runtime.connection import configured_api, connected, ui_url
    from clicklens.flows.runtime.environment import (
        environment,
        prefect_environment,
        prefect_setting,
    )
    from clicklens.flows.runtime.notifications import require_known_services
    from clicklens.flows.runtime.parameters import as_variables
    from clicklens.flows.server.process import sole_server, start_server

    context, server = call.context, None
    workspace, hosts = context.workspace, context.settings.allowed_hosts
    if not workspace.root.is_dir():
        note(f"There is no workspace at {workspace.root}, so a new one is created.")
    inherited = {
        "CLICKLENS_WORKSPACE": str(workspace.root),
        "PYTHONSAFEPATH": "1",  # a run's process imports nothing from the working directory
        **as_variables(context.overrides),
    }
    with prefect_environment(workspace), environment(inherited), ExitStack() as stack:
        require_known_services(context)
        announcement = stack.enter_context(sole_server(workspace))
        workspace.logs.mkdir(exist_ok=True)
        if not (url := configured_api()):
            _require_password(host, prefect_setting("PREFECT_SERVER_API_AUTH_STRING"))
            server = start_server(workspace, host, port, is_temporary=False, hosts=hosts)
            url = server.api_url
        stack.enter_context(connected(workspace, url, server, "clicklens.flows.daily"))
        from clicklens.flows.server.runner import DeploymentRunner

        page = server.url if server else ui_url(url)

        def announce(schedules: list[SavedSchedule]) -> None:
            with replacing(announcement) as draft:
                draft.write_text(url)
            _show(call, url, page, schedules)

        asyncio.run(DeploymentRunner(context, name, url, server).run(announce))


def _show(call: Invocation, api_url: str, page: str, schedules: list[SavedSchedule]) -> None:
    settings = call.context.settings
    document = {
        "url": page,
        "api_url": api_url,
        "cron": settings.schedule.cron,
        "timezone": settings.timezone,
        "schedules": [asdict(schedule) for schedule in schedules],
    }
    lines = [str(schedule) for schedule in schedules] or ["Nothing is scheduled."]
    call.emit(
        document, f"Serving {call.context.workspace.root} at {page}", *lines, "Ctrl-C stops it."
    )


def _require_password(host: str, user_and_password: str | None) -> None:
    from clicklens.origins import is_loopback

    _, _, password = (user_and_password or "").partition(":")
    if not (is_loopback(host) or password):
        raise UsageError(
            f"Whoever reaches {host} could run code as you. Set PREFECT_SERVER_API_AUTH_STRING "
            "to user:password first."
        )
