"""The flows as deployments: their parameters, their forms in the UI, and their schedules."""

from importlib import import_module
from typing import Any

from prefect import Flow
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Interval, Schedule
from prefect.types.entrypoint import EntrypointType

from clicklens.context import Context
from clicklens.errors import UsageError
from clicklens.flows.runtime.parameters import NO_SECRETS, SECRET, as_parameters
from clicklens.recsys.models import MODELS
from clicklens.settings import Settings

FLOWS = ("daily", "refresh", "backfill", "models", "recsys", "pca")


def deployments(context: Context, name: str) -> list[RunnerDeployment]:
    """The deployments as the settings give them."""
    schedules, parameters = _schedules(context.settings), as_parameters(context)
    return [
        RunnerDeployment.from_flow(
            flow,
            name=name,
            schedules=schedules.get(flow.name, []),
            parameters=in_form(flow, parameters),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow in map(flow_named, FLOWS)
    ]


def _schedules(settings: Settings) -> dict[str, list[Schedule]]:
    """By flow. Each needs a slug, by which the next start of `serve` finds it again."""
    schedules = {}
    try:
        if cron := settings.schedule.cron:
            schedules["daily"] = [Cron(cron, timezone=settings.timezone, slug="nightly")]
    except ValueError:
        raise UsageError(
            f"Setting schedule.cron = {cron!r} is not a cron expression such as '0 3 * * *'."
        ) from None
    if minutes := settings.schedule.refresh_minutes:
        schedules["refresh"] = [Interval(60 * minutes, slug="refresh")]
    return schedules


def flow_named(name: str) -> Flow[..., Any]:
    flow: Flow[..., Any] = getattr(import_module(f"clicklens.flows.{name}"), name)
    return flow


def form_of(flow: Flow[..., Any]) -> dict[str, Any]:
    """The JSON schema of the flow's parameters, from which the UI builds its form."""
    schema = flow.parameters.model_dump_for_openapi()
    fields = {key: _guarded(_plain_field(field)) for key, field in schema["properties"].items()}
    if flow.name == "recsys":
        fields["models"]["items"]["enum"] = list(MODELS)
    if flow.name in ("recsys", "pca"):
        del fields["preset"]  # the presets concern only the training of click models
    return schema | {"properties": fields}


def in_form(flow: Flow[..., Any], parameters: dict[str, Any]) -> dict[str, Any]:
    """Those of the parameters that the flow's form has."""
    fields = form_of(flow)["properties"]
    return {name: value for name, value in parameters.items() if name in fields}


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


def _guarded(field: dict[str, Any]) -> dict[str, Any]:
    """Have the server refuse a secret before it stores the run. Its message quotes the rule."""
    if "items" in field:
        return field | {"items": _guarded(field["items"])}
    if field.get("type") != "string" or "enum" in field:
        return field
    return field | {"not": {"description": NO_SECRETS, "type": "string", "pattern": SECRET.pattern}}
