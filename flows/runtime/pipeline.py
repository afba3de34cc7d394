"""The decorator that makes a function one of our flows."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from prefect import Flow
from prefect.client.schemas.objects import FlowRun, State

from clicklens.console import note
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.parameters import context_of
from clicklens.flows.runtime.webhook import notify

P = ParamSpec("P")
R = TypeVar("R")

_PREAMBLE = re.compile(r"^Flow run encountered an exception: ((Clicklens|BadDays)Error: )?")


def pipeline(run_name: str | Callable[[], str]) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """A flow that reports its failures. `run_name` may name parameters, as in "pca {method}"."""

    def decorate(function: Callable[P, R]) -> Flow[P, R]:
        return Flow(
            function,
            flow_run_name=run_name,
            description=(function.__doc__ or "").partition("\n")[0],
            persist_result=False,
            on_completion=[_report_completion],
            on_failure=[_report_failure],
            on_crashed=[_report_failure],
        )

    return decorate


def _report_completion(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    if flow_run.deployment_id:  # a command prints its own result
        note(f"{flow_run.name} completed.")


def _report_failure(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    text = f"{flow_run.name} failed: {_PREAMBLE.sub('', state.message or '')}"
    if flow_run.deployment_id:
        note(text)
    # The run's own overrides may be what failed. If so, use the workspace's settings alone.
    for parameters in (flow_run.parameters, {"workspace": flow_run.parameters.get("workspace")}):
        with suppress(ClicklensError):
            notify(context_of(parameters), "failure", text)
            return
