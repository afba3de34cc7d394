"""The four flows as deployments: their parameters, their forms in the UI, and the schedule."""

from importlib import import_module
from typing import Any

from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from clicklens.context import Context
from clicklens.errors import UsageError
from clicklens.flows.runtime.parameters import as_parameters
from clicklens.flows.runtime.prefect_internals import form_fields
from clicklens.recsys.models import MODELS

FLOWS = ("daily", "backfill", "recsys", "pca")
NIGHTLY = "nightly"
"""The slug of the schedule that the settings give."""


def deployments(context: Context, name: str) -> list[RunnerDeployment]:
    settings = context.settings
    try:
        cron = settings.schedule.cron
        nightly = [Cron(cron, timezone=settings.timezone, slug=NIGHTLY)] if cron else []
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
    if flow == "recsys":
        fields["models"]["items"]["enum"] = list(MODELS)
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
