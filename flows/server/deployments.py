"""The four flows as deployments: their parameters, their forms in the UI, and the schedule."""

from importlib import import_module
from typing import Any

from prefect import Flow
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from clicklens.context import Context
from clicklens.errors import UsageError
from clicklens.flows.runtime.parameters import as_parameters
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
    return [
        RunnerDeployment.from_flow(
            flow_named(flow),
            name=name,
            schedules=nightly if flow == "daily" else [],
            parameters=as_parameters(context),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow in FLOWS
    ]


def flow_named(name: str) -> Flow[..., Any]:
    flow: Flow[..., Any] = getattr(import_module(f"clicklens.flows.{name}"), name)
    return flow


def form_of(flow: Flow[..., Any]) -> dict[str, Any]:
    """The JSON schema of the flow's parameters, from which the UI builds its form."""
    schema = flow.parameters.model_dump_for_openapi()
    fields = {key: _plain_field(field) for key, field in schema["properties"].items()}
    if flow.name == "recsys":
        fields["models"]["items"]["enum"] = list(MODELS)
    return schema | {"properties": fields}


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
