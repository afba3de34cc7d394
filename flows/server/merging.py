"""Keep what was saved in the UI, except for the parts that the settings have changed since."""

from typing import Any
from uuid import UUID

from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.responses import DeploymentResponse
from prefect.deployments.runner import RunnerDeployment

from clicklens.console import note
from clicklens.flows.runtime.parameters import COMMON, without_secrets
from clicklens.flows.server.deployments import flow_named, in_form

Parts = dict[str, Any]
"""What the settings can give a deployment, under names such as "schedule nightly"."""


def parts_of(deployment: RunnerDeployment | DeploymentResponse) -> Parts:
    parts = {f"parameter {k}": v for k, v in without_secrets(deployment.parameters).items()}
    for one in deployment.schedules or ():
        if one.slug and one.schedule:
            when = one.schedule.model_dump(mode="json", exclude={"anchor_date"})
            parts[f"schedule {one.slug}"] = when
    if isinstance(deployment, RunnerDeployment):
        limit = deployment.concurrency_limit
    else:
        limit = getattr(deployment.global_concurrency_limit, "limit", None)
    return parts | {"description": deployment.description, "concurrency limit": limit}


def assumed_parts(ours: RunnerDeployment, saved: DeploymentResponse) -> Parts:
    """What the settings gave, if there is no record of it: whatever release 0.1.0 would reset."""
    names = (*parts_of(ours), "schedule nightly", *(f"parameter {name}" for name in COMMON))
    return {name: part for name, part in parts_of(saved).items() if name in names}


async def merge(
    client: PrefectClient, ours: RunnerDeployment, saved: DeploymentResponse, before: Parts
) -> RunnerDeployment:
    """The saved deployment, with each part in which `ours` differs from `before`."""
    now, held = parts_of(ours), parts_of(saved)
    changed = {part for part in before | now if before.get(part) != now.get(part)}
    for part in sorted(part for part in before | now if held.get(part) != now.get(part)):
        subject = f"the {part} of the {ours.flow_name} flow"
        if part in changed:
            verb = "removed" if now.get(part) is None else "set anew"
            note(f"The settings have changed, so {subject} is {verb}.")
        else:
            note(f"The UI has changed {subject}. That stands until the settings change it.")

    old = {k: v for k, v in saved.parameters.items() if f"parameter {k}" not in changed}
    new = {k: v for k, v in ours.parameters.items() if f"parameter {k}" in changed}
    parameters = in_form(flow_named(str(ours.flow_name)), without_secrets(old) | new)

    added = {one.slug: one for one in ours.schedules or () if f"schedule {one.slug}" in changed}
    schedules = []
    for one in saved.schedules:
        if f"schedule {one.slug}" in changed and one.slug not in added:
            await client.delete_deployment_schedule(saved.id, one.id)
            continue
        # A schedule's copy of a parameter would override the settings' new value.
        outdated = {part: before.get(part) for part in changed}.items()
        own = {k: v for k, v in one.parameters.items() if (f"parameter {k}", v) not in outdated}
        kept = {"active": one.active, "slug": one.slug, "parameters": without_secrets(own)}
        when = added.pop(one.slug, one).schedule
        schedules.append(DeploymentScheduleCreate.model_validate(kept | {"schedule": when}))
    if changed - {"description", "concurrency limit"}:
        await _delete_queued_runs(client, saved.id)

    limited = ours if "concurrency limit" in changed else saved
    merged = {
        "parameters": parameters,
        "schedules": [*schedules, *added.values()],
        "paused": saved.paused,
        "tags": saved.tags,
        "description": (ours if "description" in changed else saved).description,
        "concurrency_limit": parts_of(limited)["concurrency limit"],
        "concurrency_options": limited.concurrency_options,
    }
    return ours.model_copy(update=merged)


async def _delete_queued_runs(client: PrefectClient, saved_id: UUID) -> None:
    """A run that a schedule has queued keeps the time and the parameters that it was given then."""
    queued = FlowRunFilter.model_validate(
        {"deployment_id": {"any_": [saved_id]}, "state": {"type": {"any_": ["SCHEDULED"]}}}
    )
    for run in await client.read_flow_runs(flow_run_filter=queued):
        if run.auto_scheduled:
            await client.delete_flow_run(run.id)
