"""The decorator that makes a function one of our flows."""

import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from prefect import Flow
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.states import get_state_exception

from clicklens.console import note
from clicklens.context import Context
from clicklens.errors import ClicklensError, explain
from clicklens.flows.runtime.forms import clean_field, in_form_terms
from clicklens.flows.runtime.notifications import notify
from clicklens.flows.runtime.parameters import context_of
from clicklens.flows.runtime.run_log import log_to_runs
from clicklens.report.index import refresh_index

P = ParamSpec("P")
R = TypeVar("R")


class Pipeline(Flow[P, R]):
    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        types = inspect.get_annotations(self.fn, eval_str=True)
        tidied = {name: clean_field(value, types.get(name)) for name, value in parameters.items()}
        return super().validate_parameters(tidied)


def pipeline(run_name: str | Callable[[], str]) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """A flow that reports its failures, and updates the front page however it ends.

    `run_name` may name parameters, as in "pca {method}".
    """

    def decorate(function: Callable[P, R]) -> Flow[P, R]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def run(*args: P.args, **kwargs: P.kwargs) -> R:
            log_to_runs()
            try:
                return function(*args, **kwargs)
            except (ClicklensError, OSError) as error:
                text = explain(error)
                reworded = in_form_terms(text, signature.parameters)
                if _has_deployment() and reworded != str(error):
                    raise ClicklensError(reworded) from error
                raise
            finally:
                if context := _usable_context(signature.bind(*args, **kwargs).arguments):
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


def _has_deployment() -> bool:
    running = FlowRunContext.get()
    return bool(running and running.flow_run and running.flow_run.deployment_id)


def _usable_context(parameters: dict[str, Any]) -> Context | None:
    """The run's own overrides may be what failed. If so, use the workspace's settings alone."""
    for chosen in (parameters, {"workspace": parameters.get("workspace")}):
        with suppress(ClicklensError):
            return context_of(chosen)
    return None


def _report_completion(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    if flow_run.deployment_id:  # a command prints its own result
        note(f"{flow_run.name} completed.")


def _report_failure(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    error = get_state_exception(state)
    cause = explain(error) if isinstance(error, ClicklensError | OSError) else state.message
    text = f"{flow_run.name} failed: {cause}"
    if flow_run.deployment_id:
        note(text)
    if context := _usable_context(flow_run.parameters):
        notify(context, "failure", text)
