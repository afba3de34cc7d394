import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import pandas as pd
import pytest

from clicklens.ctr.simulator import PageScenario, write_logs
from tests.simulated_board import PlainBoard

SCENARIO = PageScenario(days=3, jobs=250, mean_views=30)
PEOPLE = PageScenario(days=6, jobs=200, mean_views=40, mean_ctr=0.2, tastes=True, applications=True)
KINDS = ("jobs", "views", "clicks", "applications")
NUMBERED_USERS = {"person-7-x": "007", "person-8-x": "8.0"}
CATEGORIES = {
    "zip": ["02134", "10001", "94107"],
    "grade": ["1.0", "2.0", "2.5"],
    "fee": ["102500.00", "99.50", ""],
    "remote": ["True", "False", "True"],
    "level": ["None", "Senior", "Junior"],
}


class SearchBoard(PlainBoard):
    SETTINGS = PlainBoard.SETTINGS + (
        "timezone: UTC\ncontext_columns: [device]\n"
        f"features: {{numbers: [salary], categories: [industry, state, {', '.join(CATEGORIES)}]}}\n"
    )


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A board with a search model, promoted on two nights. Its ids start with zeros. Read only."""
    simulated = tmp_path_factory.mktemp("simulated")
    write_logs(SCENARIO, simulated)
    for path in (simulated / "logs").iterdir():
        rows = pd.read_csv(path, dtype=str)
        if path.name.startswith("jobs"):
            for at, (name, values) in enumerate(CATEGORIES.items()):
                rows[name] = [values[int(one) // 2**at % 3] for one in rows.job_id]
        rows.assign(job_id="00" + rows.job_id).to_csv(path, index=False)
    board = SearchBoard(simulated / "logs", tmp_path_factory.mktemp("trained"))
    board.deliver(1, 2).run()
    board.deliver(3).run()
    board.old, board.new = (board.night(day).model for day in (2, 3))
    assert board.live() == board.new != board.old
    return board


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    """Trained on day 4 and on day 5, with default settings for the columns. Read only."""
    simulated = tmp_path_factory.mktemp("simulated")
    write_logs(PEOPLE, simulated)
    for path in (simulated / "logs").glob("[vca]*"):
        rows = pd.read_csv(path, dtype=str)
        rows["user_id"] = rows.user_id.str.replace(r"^(\d+)$", r"person-\1-x", regex=True)
        rows["user_id"] = rows.user_id.replace(NUMBERED_USERS)
        rows.to_csv(path, index=False)
    board = PlainBoard(simulated / "logs", tmp_path_factory.mktemp("people"))
    board.deliver(1, 2, 3, 4, kinds=KINDS).run()
    board.deliver(5, kinds=KINDS).run()
    assert board.live() == board.night(5).model
    return board


@pytest.fixture
def board(trained, tmp_path):
    """A copy that a test may change."""
    board = SearchBoard(trained.logs, shutil.copytree(trained.root, tmp_path / "workspace"))
    board.old, board.new = trained.old, trained.new
    return board


@pytest.fixture(scope="session")
def jobs(trained):
    """The ads that are open on the last day, as text."""
    files = sorted(trained.workspace.logs.glob("jobs-*"))
    rows = pd.concat(pd.read_csv(path, dtype=str, keep_default_na=False) for path in files)
    rows = rows.drop_duplicates("job_id", keep="last")
    return rows[rows.closed_at == ""].reset_index(drop=True)


@pytest.fixture
def released(tmp_path):
    """A workspace of the first release, which has no search model and no stored ranker."""
    shutil.unpack_archive(Path(__file__).parents[1] / "release" / "format-1.zip", tmp_path / "r")
    return tmp_path / "r" / "workspace"


@dataclass
class RunningApi:
    client: httpx.Client
    process: subprocess.Popen
    log: Path


@pytest.fixture(scope="session")
def start_api(tmp_path_factory):
    """The real command on a free loopback port."""

    @contextmanager
    def start(workspace, *options, env=None):
        log = tmp_path_factory.mktemp("api") / "log"
        command = [sys.executable, "-m", "clicklens", "api", "--port", "0", *options]
        with (
            log.open("w") as errors,
            subprocess.Popen(
                [*command, "--workspace", workspace], stdout=subprocess.PIPE, stderr=errors, env=env
            ) as process,
        ):
            try:
                url = process.stdout.readline().decode().split()[-1]
                with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                    yield RunningApi(client, process, log)
            finally:
                process.send_signal(signal.SIGTERM)
                errors.write(process.stdout.read().decode())
        assert "Traceback" not in log.read_text(), log.read_text()

    return start


@pytest.fixture(scope="session")
def api(trained, start_api):
    with start_api(trained.root) as running:
        yield running.client
