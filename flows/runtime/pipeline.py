"""The decorator that makes a function one of our flows."""

import functools
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import Any, ParamSpec, TypeVar

from prefect import Flow
from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.states import Failed

from clicklens import console
from clicklens.context import Context
from clicklens.errors import ClicklensError, UsageError, explain
from clicklens.flows.runtime.forms import clean_field, in_form_terms
from clicklens.flows.runtime.notifications import notify
from clicklens.flows.runtime.parameters import (
    HIDDEN,
    NO_SECRETS,
    context_of,
    require_workspace,
    without_secrets,
)
from clicklens.report.index import refresh_index
from clicklens.store.artifacts import digest
from clicklens.store.workspace import Workspace

P = ParamSpec("P")
R = TypeVar("R")


class Pipeline(Flow[P, R]):
    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        types = inspect.get_annotations(self.fn, eval_str=True)
        tidied = {name: clean_field(value, types.get(name)) for name, value in parameters.items()}
        return super().validate_parameters(tidied)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What Prefect records of a call: no secret, and not `top`, which is a user's id."""
        recorded = without_secrets(super().serialize_parameters(parameters))
        return recorded | {"top": HIDDEN} if recorded.get("top") else recorded


def pipeline(run_name: str | Callable[[], str]) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """A flow that reports its failures, and updates the front page however it ends.

    `run_name` may name parameters, as in "pca {method}".
    """

    def decorate(function: Callable[P, R]) -> Flow[P, R]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def run(*args: P.args, **kwargs: P.kwargs) -> Any:
            parameters, deployed = signature.bind(*args, **kwargs).arguments, deployed_run()
            try:
                if deployed:
                    _refuse_secrets(deployed)
                if deployed and parameters.get("workspace"):  # a form creates no workspace
                    Workspace.locate(parameters["workspace"]).require()
                elif "workspace" in signature.parameters:
                    require_workspace(context_of(parameters), parameters)
                return function(*args, **kwargs)
            except (ClicklensError, OSError) as error:
                text = explain(error)
                if deployed and (reworded := in_form_terms(text, signature.parameters)) != text:
                    return failed(reworded, ClicklensError(reworded))
                return failed(text, error)
            finally:
                if context := _usable_context(parameters):
                    refresh_index(context)

        return Pipeline(
            run,
            flow_run_name=run_name,
            description=(function.__doc__ or "").partition("\n")[0],
            persist_result=False,
            on_completion=[_report_completion],
            on_failure=[_report_failure],
            on_crashed=[_report_failure],
        )

    return decorate


def failed(text: str, result: object) -> State[Any]:
    """For a flow to return. Prefect raises `result` in the caller, but shows only `text`."""
    console.log.error(text)
    return Failed(message=text, data=result)


def deployed_run() -> FlowRun | None:
    """The current run, if it was started by a form or a schedule and not by a command."""
    running = FlowRunContext.get()
    run = running.flow_run if running else None
    return run if run and run.deployment_id else None


def _refuse_secrets(run: FlowRun) -> None:
    """The form's own check can be switched off, and only our own server checks schedules."""
    if (recorded := without_secrets(run.parameters)) == run.parameters:
        return
    run.parameters = recorded
    with get_client(sync_client=True) as client:
        client.update_flow_run(run.id, parameters=recorded)
        deployment = client.read_deployment(str(run.deployment_id))
        for schedule in deployment.schedules:
            if (recorded := without_secrets(schedule.parameters)) != schedule.parameters:
                client.update_deployment_schedule(deployment.id, schedule.id, parameters=recorded)
    raise UsageError(f"{NO_SECRETS} It is now removed from this run and from the schedules.")


def _usable_context(parameters: dict[str, Any]) -> Context | None:
    """The run's own overrides may be what failed. If so, use the workspace's settings alone."""
    for chosen in (parameters, {"workspace": parameters.get("workspace")}):
        with suppress(ClicklensError):
            return context_of(chosen)
    return None


def _report_completion(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    if flow_run.deployment_id:  # for the terminal of `serve`. A command prints its own result
        console.stderr.print(f"{flow_run.name} completed.")
    is_refreshed = flow.name == "refresh" and state.name != "Skipped"
    if is_refreshed and (context := _usable_context(flow_run.parameters)):
        context.workspace.refresh_failure.unlink(missing_ok=True)


def _report_failure(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    text = f"{flow_run.name} failed: {state.message}"
    if flow_run.deployment_id:
        console.stderr.print(text)
    if context := _usable_context(without_secrets(flow_run.parameters)):
        is_routine = flow.name == "refresh" and flow_run.auto_scheduled
        if not (is_routine and _is_reported(context.workspace, str(state.message))):
            notify(context, "failure", text)


def _is_reported(workspace: Workspace, message: str) -> bool:
    """A refresh runs every few minutes, so the same failure, figures apart, alerts once a day."""
    note, path = digest([date.today(), re.sub(r"\d+", "", message)]), workspace.refresh_failure
    with suppress(OSError):  # without a note, every failure alerts
        if path.exists() and path.read_text() == note:
            return True
        path.parent.mkdir(exist_ok=True)
        path.write_text(note)
    return False
