"""Save the deployments on the server, and read back what it has scheduled.

Prefect only adds to what a server holds: left alone, it would keep a schedule that the settings
have dropped, and resume one that somebody has paused.
"""

from dataclasses import dataclass
from typing import cast
from uuid import UUID

from prefect.client.orchestration import PrefectClient, get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate, DeploymentUpdate
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner

from clicklens.errors import ClicklensError
from clicklens.flows.server.deployments import NIGHTLY, flow_named, form_of


@dataclass(frozen=True)
class SavedSchedule:
    """A schedule that the server holds, from our settings or added in the UI."""

    flow: str
    when: str
    is_paused: bool

    def __str__(self) -> str:
        if self.is_paused:
            return f"The {self.flow} flow is paused. Resume it in the UI to run it {self.when}."
        return f"The {self.flow} flow runs {self.when}."


async def register(
    runner: Runner, deployments: list[RunnerDeployment], is_shared: bool
) -> list[SavedSchedule]:
    """`is_shared` says that other workspaces may keep their deployments in the same database."""
    schedules = []
    async with get_client() as client:
        pairs = [(ours, await _saved(client, ours)) for ours in deployments]
        for ours, saved in pairs:
            if saved and is_shared:
                _require_same_workspace(ours, saved)
        for ours, saved in pairs:
            if saved:
                await _carry_over(client, saved, ours)
            saved_id = await _add(runner, client, ours)
            schedules += await _schedules(client, saved_id, str(ours.flow_name))
    return schedules


async def _add(runner: Runner, client: PrefectClient, ours: RunnerDeployment) -> UUID:
    """Give the runner the flow itself, which it then hands to each run's process.

    Given only a deployment, each run would import the flow with the working directory first on the
    path, where a folder named clicklens would hide the package.
    """
    flow = flow_named(str(ours.flow_name))
    saved_id = await runner.aadd_flow(
        flow,
        name=ours.name,
        schedules=cast(list[DeploymentScheduleCreate], ours.schedules),
        paused=bool(ours.paused),
        parameters=ours.parameters,
        entrypoint_type=ours.entrypoint_type,
    )
    form = DeploymentUpdate.model_validate({"parameter_openapi_schema": form_of(flow)})
    await client.update_deployment(saved_id, form)
    return saved_id


async def _saved(client: PrefectClient, ours: RunnerDeployment) -> DeploymentResponse | None:
    try:
        return await client.read_deployment_by_name(ours.full_name)
    except ObjectNotFound:
        return None


def _require_same_workspace(ours: RunnerDeployment, saved: DeploymentResponse) -> None:
    owner = saved.parameters.get("workspace", "(not named)")
    if owner != ours.parameters["workspace"]:
        raise ClicklensError(
            f"The deployment {ours.full_name} on this server belongs to the workspace {owner}. "
            "Choose another --name. If that workspace has moved here, delete its deployments in "
            "the UI."
        )


async def _carry_over(
    client: PrefectClient, saved: DeploymentResponse, ours: RunnerDeployment
) -> None:
    """Keep what was paused, and delete an outdated schedule with the runs that it has queued."""
    ours.paused = saved.paused
    wanted = ours.schedules[0] if ours.schedules else None
    for old in saved.schedules:
        if old.slug != NIGHTLY:
            continue
        if wanted:
            wanted.active = old.active
        # A queued run has the parameters of the time when it was queued.
        if not (wanted and wanted.schedule == old.schedule and ours.parameters == saved.parameters):
            await client.delete_deployment_schedule(saved.id, old.id)


async def _schedules(client: PrefectClient, saved_id: UUID, flow: str) -> list[SavedSchedule]:
    saved = await client.read_deployment(saved_id)
    return [
        SavedSchedule(flow, _when(one.schedule), saved.paused or not one.active)
        for one in saved.schedules
    ]


def _when(schedule: object) -> str:
    if isinstance(schedule, CronSchedule):
        return f"at '{schedule.cron}' ({schedule.timezone or 'UTC'})"
    return "on a schedule that was added in the UI"
