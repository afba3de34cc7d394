"""Every use of a name that Prefect does not promise to keep.

Look here first after upgrading Prefect: tests/flows/test_prefect_internals.py fails when one of
them goes. Each function imports what it needs, since Prefect's server is slow to import.
"""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prefect.client.schemas.objects import State
    from prefect.deployments.runner import RunnerDeployment
    from prefect.runner import Runner
    from starlette.types import ASGIApp


def server_app(is_temporary: bool) -> ASGIApp:
    """The API and the UI. A temporary server has no UI, and schedules nothing."""
    from prefect.server.api.server import create_app

    return create_app(ephemeral=is_temporary)


def migrate_database() -> None:
    """Create the server's tables, or bring them up to this version of Prefect."""
    from prefect.server.database import provide_database_interface

    asyncio.run(provide_database_interface().create_db())


def flush_events_and_logs() -> None:
    """Send what background threads still hold, before their server stops."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all()
    APILogWorker.drain_all()


async def start_due_runs(runner: Runner) -> None:
    """Ask the server once for the runs that are due, and start them without waiting for them."""
    await runner._get_and_submit_flow_runs()  # type: ignore[no-untyped-call]


def result_of(state: State[Any]) -> Any:
    """What a flow returned or raised. Prefect's own call gives a coroutine in an event loop."""
    return state.result(_sync=True)  # type: ignore[call-overload]


def form_fields(deployment: RunnerDeployment) -> dict[str, Any]:
    """The JSON schema of each parameter, from which the UI builds its form. It may be changed."""
    return deployment._parameter_openapi_schema.properties
