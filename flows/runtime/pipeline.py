"""What a flow needs beside its tasks: its options in Prefect, and its context.

A command hands its context to the flow that it launches. A deployment's run is a new process,
which finds the workspace and the options of `serve` in its environment and reads the settings anew.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from prefect import Flow
from prefect.client.schemas.objects import FlowRun, State

from clicklens.console import note
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.launch import SERVE_OPTIONS
from clicklens.flows.runtime.webhook import notify
from clicklens.settings.loading import load_settings
from clicklens.store.workspace import Workspace
from clicklens.threads import limit_cores

P = ParamSpec("P")
R = TypeVar("R")

_PREAMBLE = re.compile(r"^Flow run encountered an exception: ((Clicklens|BadDays)Error: )?")
_launched: ContextVar[Context | None] = ContextVar("launched", default=None)


def pipeline(run_name: str | Callable[[], str]) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """Our flavour of a flow. `run_name` may name parameters, as in "pca {method}"."""

    def decorate(function: Callable[P, R]) -> Flow[P, R]:
        return Flow(
            function,
            flow_run_name=run_name,
            description=(function.__doc__ or "").partition("\n")[0],
            persist_result=False,
            on_completion=[_tell_of_completion],
            on_failure=[_tell_of_failure],
            on_crashed=[_tell_of_failure],
        )

    return decorate


def current_context(settings: Sequence[str] = (), preset: str | None = None) -> Context:
    """The command's context; else the served workspace's, with the form's `key=value` settings."""
    if context := _launched.get():
        return context
    workspace = Workspace.locate()
    served = _served_options()
    loaded = load_settings(
        workspace.settings_file,
        preset=preset or served.get("preset"),
        config=Path(served["config"]) if served.get("config") else None,
        assignments=[*served.get("assignments", ()), *settings],
    )
    limit_cores(loaded.threads)
    return Context(workspace, loaded)


def has_preset(preset: str | None) -> bool:
    """Whether the run is under a preset: its own, or the one that `serve` was given."""
    return bool(preset or _served_options().get("preset"))


@contextmanager
def launched_with(context: Context) -> Iterator[None]:
    token = _launched.set(context)
    try:
        yield
    finally:
        _launched.reset(token)


def _served_options() -> dict[str, Any]:
    options: dict[str, Any] = json.loads(os.environ.get(SERVE_OPTIONS, "{}"))
    return options


def _tell_of_completion(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    if flow_run.deployment_id:  # a command prints its own result
        note(f"{flow_run.name} completed.")


def _tell_of_failure(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    text = f"{flow_run.name} failed: {_PREAMBLE.sub('', state.message or '')}"
    if flow_run.deployment_id:
        note(text)
    with suppress(ClicklensError):  # the settings, and so the webhook's address, cannot be read
        notify(current_context(), "failure", text)
