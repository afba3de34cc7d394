"""Run a flow from a command. Prefect is imported late, while its server is starting."""

from importlib import import_module
from typing import Any

from clicklens.context import Context
from clicklens.flows.runtime.connection import prefect_api
from clicklens.flows.runtime.environment import environment
from clicklens.flows.runtime.parameters import (
    as_parameters,
    as_variables,
    require_workspace,
    secrets_of,
)


def launch(context: Context, name: str, /, **parameters: Any) -> Any:
    """Run the flow `name` of the module `clicklens.flows.NAME`, and return what it returns.

    The flow is given the context's workspace and overrides, and reads the settings itself.
    """
    require_workspace(context, parameters)  # before Prefect's server creates its folder there
    module = f"clicklens.flows.{name}"
    with prefect_api(context.workspace, module), environment(as_variables(secrets_of(context))):
        flow = getattr(import_module(module), name)
        return flow(**(as_parameters(context) | parameters))
