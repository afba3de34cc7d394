"""`serve`: the four deployments, the schedule, and a runner that starts their runs."""

import asyncio
import signal
from collections.abc import Callable
from importlib import import_module
from typing import Any

from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from clicklens.context import Context
from clicklens.errors import ClicklensError, UsageError
from clicklens.flows.runtime.parameters import as_parameters
from clicklens.flows.runtime.prefect_internals import form_fields
from clicklens.flows.server.process import Server

FLOWS = ("daily", "backfill", "recsys", "pca")
_POLL_SECONDS = 2


def deployments(context: Context, name: str) -> list[RunnerDeployment]:
    settings = context.settings
    try:
        cron = settings.schedule.cron
        nightly = [Cron(cron, timezone=settings.timezone, slug="nightly")] if cron else []
    except ValueError:
        raise UsageError(
            f"Setting schedule.cron = {cron!r} is not a cron expression such as '0 3 * * *'."
        ) from None
    return [_deployment(context, flow, name, nightly if flow == "daily" else []) for flow in FLOWS]


def _deployment(
    context: Context, flow: str, name: str, schedules: list[Schedule]
) -> RunnerDeployment:
    deployment = RunnerDeployment.from_flow(
        getattr(import_module(f"clicklens.flows.{flow}"), flow),
        name=name,
        schedules=schedules,
        parameters=as_parameters(context),
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    fields = form_fields(deployment)
    fields.update({key: _plain_field(field) for key, field in fields.items()})
    return deployment


def _plain_field(field: dict[str, Any]) -> dict[str, Any]:
    """Show an optional field as one input that may be left empty. Prefect would show two tabs."""
    kinds = [kind for kind in field.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) != 1 or field.get("default") is not None:
        return field
    plain = {key: value for key, value in field.items() if key not in ("anyOf", "default")}
    plain |= kinds[0]
    if "const" in plain:
        plain["enum"] = [plain.pop("const")]
    return plain


def serve_until_stopped(
    served: list[RunnerDeployment], server: Server | None, on_ready: Callable[[], None]
) -> None:
    """Returns on Ctrl-C or SIGTERM, having ended the runs that it started."""
    asyncio.run(_serve(served, server, on_ready))


async def _serve(
    served: list[RunnerDeployment], server: Server | None, on_ready: Callable[[], None]
) -> None:
    runner = Runner(name="clicklens", query_seconds=_POLL_SECONDS, pause_on_shutdown=False)
    for deployment in served:
        await runner.aadd_deployment(deployment)
    stop = asyncio.Event()
    running = asyncio.create_task(runner.start())
    while not (runner.started or running.done()):
        await asyncio.sleep(0.05)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    on_ready()
    while not (stop.is_set() or running.done()):
        if server and server.process.poll() is not None:
            raise ClicklensError(f"The Prefect server has stopped: see {server.log}.")
        await asyncio.sleep(0.2)
    await runner.astop()
    await running
