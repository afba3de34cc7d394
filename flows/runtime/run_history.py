"""Prefect's own record of old runs, which holds a copy of each report."""

import os

from prefect.client.orchestration import get_client
from prefect.client.schemas import filters

from clicklens.context import Context
from clicklens.flows.runtime.connection import SERVER_OF
from clicklens.lifecycle.upkeep.retention import retention_cutoff


def forget_old_runs(context: Context) -> None:
    """Delete the runs that are older than the reports, if the server is this workspace's own."""
    if os.environ.get(SERVER_OF) != str(context.workspace.root):
        return
    cutoff = retention_cutoff(context, context.settings.upkeep.report_days)
    ended = filters.FlowRunFilterEndTime.model_validate({"before_": cutoff})
    with get_client(sync_client=True) as client:
        # One page of runs at a time: what is left goes on the following nights.
        for run in client.read_flow_runs(flow_run_filter=filters.FlowRunFilter(end_time=ended)):
            of_run = filters.ArtifactFilterFlowRunId(any_=[run.id])
            for artifact in client.read_artifacts(
                artifact_filter=filters.ArtifactFilter(flow_run_id=of_run)
            ):
                client.delete_artifact(artifact.id)
            client.delete_flow_run(run.id)
