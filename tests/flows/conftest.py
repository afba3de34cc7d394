import pytest

from clicklens.flows.launch import prefect_api
from clicklens.store.workspace import Workspace


@pytest.fixture(scope="session", autouse=True)
def prefect_server(tmp_path_factory):
    """One real server for the whole suite. Commands that tests start inherit its address."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PREFECT_API_URL", raising=False)
        with prefect_api(Workspace(tmp_path_factory.mktemp("prefect"))) as server:
            yield server
