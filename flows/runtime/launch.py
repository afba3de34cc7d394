"""Run a flow from a command. Prefect is imported late, while its server is starting."""

import time
from importlib import import_module
from typing import Any
from uuid import UUID

from clicklens.context import Context
from clicklens.flows.runtime.connection import prefect_api
from clicklens.flows.runtime.environment import environment
from clicklens.flows.runtime.parameters import as_parameters, as_variables, secrets_of
from clicklens.flows.runtime.prefect_internals import flush_events_and_logs, result_of

_RECORDING_SECONDS = 10
_STEADY_POLLS = 4


def launch(context: Context, name: str, /, **parameters: Any) -> Any:
    """Run the flow `name` of the module `clicklens.flows.NAME`, and return what it returns.

    The flow is given the context's workspace and overrides, and reads the settings itself.
    """
    with prefect_api(context.workspace, preload=f"clicklens.flows.{name}") as temporary:
        flow = getattr(import_module(f"clicklens.flows.{name}"), name)
        with environment(as_variables(secrets_of(context))):
            state = flow(**(as_parameters(context) | parameters), return_state=True)
        if temporary:
            _await_recording(state.state_details.flow_run_id)
        return result_of(state)


def _await_recording(flow_run: UUID) -> None:
    """The server records tasks a moment after they end: wait until it has caught up."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId

    flush_events_and_logs()
    ours = FlowRunFilter(id=FlowRunFilterId(any_=[flow_run]))
    deadline, counts = time.monotonic() + _RECORDING_SECONDS, []
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            tasks = client.read_task_runs(flow_run_filter=ours)
            counts.append(len(tasks))
            is_steady = counts[-_STEADY_POLLS:] == [len(tasks)] * _STEADY_POLLS
            if is_steady and all(task.state and task.state.is_final() for task in tasks):
                return
            time.sleep(0.03)
