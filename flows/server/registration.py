"""Save the deployments on the server, and keep what was saved in the UI.

Left alone, Prefect would reset each deployment to the settings. So a file remembers what the
settings gave at the last start, and only the parts that they now give differently are replaced.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from prefect.client.orchestration import PrefectClient, get_client
from prefect.client.schemas.actions import DeploymentUpdate
from prefect.client.schemas.objects import ConcurrencyLimitConfig
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner

from clicklens.atomic import write_json
from clicklens.errors import ClicklensError
from clicklens.flows.server.deployments import flow_named, form_of
from clicklens.flows.server.merging import Parts, assumed_parts, merge, parts_of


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
    runner: Runner, deployments: list[RunnerDeployment], is_shared: bool, file: Path
) -> list[SavedSchedule]:
    """`is_shared` says that other workspaces may keep their deployments in the same database.

    `file` holds the parts that the settings last gave, by the deployment's id.
    """
    given: dict[str, Parts] = json.loads(file.read_text()) if file.exists() else {}
    schedules = []
    async with get_client() as client:
        pairs = [(ours, await _saved(client, ours)) for ours in deployments]
        for ours, saved in pairs:
            if saved and str(saved.id) not in given:
                given[str(saved.id)] = assumed_parts(ours, saved)
            if saved and is_shared:
                _require_same_workspace(ours, given[str(saved.id)])
        for ours, saved in pairs:
            merged = await merge(client, ours, saved, given[str(saved.id)]) if saved else ours
            saved_id = await _add(runner, client, merged)
            given[str(saved_id)] = parts_of(ours)
            write_json(file, given)
            schedules += await _schedules(client, saved_id, str(ours.flow_name))
    return schedules


async def _add(runner: Runner, client: PrefectClient, ours: RunnerDeployment) -> UUID:
    """Give the runner the flow itself, which it then hands to each run's process.

    Given only a deployment, each run would import the flow with the working directory first on the
    path, where a folder named clicklens would hide the package.
    """
    flow, limit = flow_named(str(ours.flow_name)), None
    if ours.concurrency_limit:
        options = ours.concurrency_options.model_dump() if ours.concurrency_options else {}
        limit = ConcurrencyLimitConfig(limit=ours.concurrency_limit, **options)
    saved_id = await runner.aadd_flow(
        flow,
        name=ours.name,
        schedules=ours.schedules,  # type: ignore[arg-type]
        paused=bool(ours.paused),
        parameters=ours.parameters,
        description=ours.description,
        tags=list(ours.tags),
        concurrency_limit=limit,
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


def _require_same_workspace(ours: RunnerDeployment, before: Parts) -> None:
    owner = before.get("parameter workspace", "(not named)")
    if owner != ours.parameters["workspace"]:
        raise ClicklensError(
            f"The deployment {ours.full_name} on this server belongs to the workspace {owner}. "
            "Choose another --name. If that workspace has moved here, delete its deployments in "
            "the UI."
        )


async def _schedules(client: PrefectClient, saved_id: UUID, flow: str) -> list[SavedSchedule]:
    saved = await client.read_deployment(saved_id)
    return [
        SavedSchedule(flow, _when(one.schedule), saved.paused or not one.active)
        for one in saved.schedules
    ]


def _when(schedule: object) -> str:
    if isinstance(schedule, CronSchedule):
        return f"at '{schedule.cron}' ({schedule.timezone or 'UTC'})"
    if isinstance(schedule, IntervalSchedule):
        return f"every {schedule.interval.total_seconds() / 60:g} minutes"
    return "on a schedule that was added in the UI"
