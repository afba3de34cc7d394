"""A server may still hold deployments that release 0.1.0 saved, with no workspace among their
parameters: their runs find it in the environment."""

import json

import pytest
from prefect.client.orchestration import get_client
from prefect.flow_engine import load_flow_and_flow_run, run_flow
from prefect.states import Pending

pytestmark = pytest.mark.system

CTR_OPTIONS = {"no_promote": False, "logs": None, "preset": None, "settings": ["cv.repeats=1"]}
RELEASED = {
    "clicklens.flows.daily.daily": {"day": "2026-03-01", **CTR_OPTIONS},
    "clicklens.flows.backfill.backfill": {
        "start": "2026-03-01",
        "end": "2026-03-01",
        "every": 1,
        "last_only": True,
        **CTR_OPTIONS,
    },
    "clicklens.flows.recsys.recsys": {
        "ratings": "/srv/ratings.csv",
        "models": ["popularity"],
        "scores": None,
        "export_split": None,
        "top": None,
        "settings": None,
    },
    "clicklens.flows.pca.pca": {
        "file": "/srv/table.csv",
        "components": 2,
        "method": "gd",
        "center": True,
        "settings": None,
    },
}


def released_run(entrypoint):
    """A run of the deployment as the release saved it, and the flow that a worker would load."""
    with get_client(sync_client=True) as client:
        flow_id = client.create_flow_from_name(entrypoint.rpartition(".")[2])
        deployment = client.create_deployment(flow_id, "released", entrypoint=entrypoint)
        created = client.create_flow_run_from_deployment(
            deployment, parameters=RELEASED[entrypoint], state=Pending()
        )
    return load_flow_and_flow_run(created.id)


@pytest.mark.parametrize("entrypoint", RELEASED)
def test_its_entrypoint_loads_and_takes_its_parameters(entrypoint):
    flow_run, flow = released_run(entrypoint)

    assert flow.name == entrypoint.rpartition(".")[2]
    assert flow.validate_parameters(flow_run.parameters).keys() >= RELEASED[entrypoint].keys()
    in_order = list(flow.parameters.properties)[: len(RELEASED[entrypoint])]
    assert in_order == list(RELEASED[entrypoint])


def test_its_run_finds_the_workspace_and_the_options_of_serve(board, monkeypatch):
    board.deliver(1)
    monkeypatch.setenv("CLICKLENS_WORKSPACE", str(board.root))
    served = {"preset": None, "config": None, "assignments": ["seed=7"]}
    monkeypatch.setenv("CLICKLENS_SERVE_OPTIONS", json.dumps(served))
    flow_run, flow = released_run("clicklens.flows.daily.daily")

    night = run_flow(flow, flow_run=flow_run)

    assert night.model == board.live()
    assert night.artifact(board.context(), "model").manifest["seed"] == 7
