"""Prefect's own record of old runs, which holds a copy of each report."""

import os
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas import filters
from prefect.client.schemas.objects import FlowRun

from clicklens.context import Context
from clicklens.flows.runtime.connection import SERVER_OF
from clicklens.lifecycle.upkeep.retention import retention_cutoff
from clicklens.store.workspace import Workspace


def forget_old_runs(context: Context) -> None:
    """Delete the runs that are older than the reports, if the server is this workspace's own."""
    if os.environ.get(SERVER_OF) != str(context.workspace.root):
        return
    cutoff = retention_cutoff(context, context.settings.upkeep.report_days)
    ended = filters.FlowRunFilterEndTime.model_validate({"before_": cutoff})
    with get_client(sync_client=True) as client:
        while page := client.read_flow_runs(flow_run_filter=filters.FlowRunFilter(end_time=ended)):
            for run in page:
                _delete(client, run.id)


def delete_runs_with_top(workspace: Workspace, user: str) -> int:
    """Delete the workspace's runs of `recsys` whose `top` is this user, and return their number."""
    recsys = filters.FlowFilter(name=filters.FlowFilterName(any_=["recsys"]))
    is_own = os.environ.get(SERVER_OF) == str(workspace.root)
    with get_client(sync_client=True) as client:
        runs: list[FlowRun] = []
        while page := client.read_flow_runs(flow_filter=recsys, offset=len(runs)):
            runs += page
        of_user = [
            run
            for run in runs
            if str(run.parameters.get("top") or "").strip() == user
            and (is_own or Workspace.locate(run.parameters.get("workspace")) == workspace)
        ]
        for run in of_user:
            _delete(client, run.id)
    return len(of_user)


def _delete(client: SyncPrefectClient, run_id: UUID) -> None:
    of_run = filters.ArtifactFilter(flow_run_id=filters.ArtifactFilterFlowRunId(any_=[run_id]))
    for artifact in client.read_artifacts(artifact_filter=of_run):
        client.delete_artifact(artifact.id)
    client.delete_flow_run(run_id)
