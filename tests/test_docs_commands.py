"""Follow each page of the manual as a reader would, and install the project in each way.

A page's blocks run in order, in a folder that holds the files which the examples name:

- A block whose first line is `# PATH` is saved as that file.
- `clicklens api` and `clicklens serve` keep running until the page ends, on a free port.
- Any other block of `sh` or `python` must succeed. Those of `make` run in a fresh clone instead.

The workspace `data` has a live model, unless the page creates it with `clicklens init`.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clicklens.recsys.simulator import simulate_ratings
from tests.manual import PAGES, ROOT, blocks

pytestmark = pytest.mark.slow

# Seven days in the engine's order, and two after a launch.
BOARD = """
clicklens simulate --pages --tastes --applications --sponsored 0.2 --jobs 500 --days 7
cp -r data/logs my-logs
clicklens run
clicklens simulate --days 9 --ranked
clicklens run
cp data/logs/jobs-2026-03-09.csv new-jobs.csv
"""
# The headers of the guide's board.
OWN_NAMES = {
    "timestamp": "when",
    "job_id": "vacancy",
    "search_id": "page",
    "user_id": "member",
    "position": "place",
    "query": "words",
    "device": "platform",
    "title": "role",
    "description": "ad_text",
    "employer": "firm",
    "bid": "price_per_click",
    "salary": "offer",
}
# The variables that examples in Python take as given.
VARIABLES = """
import numpy as np
X, new_rows = np.random.default_rng(0).normal(size=(2, 200, 5))
views, clicks = np.full(200, 50), np.arange(200) % 7
"""
# What the guide tells its reader to look for.
EXPECTED = {"guide.md": ["Forecast:", '"variant":', "Measured:"]}


def environment():
    own = {name: value for name, value in os.environ.items() if not name.startswith("CLICKLENS")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{own['PATH']}"
    return own | {"PATH": path, "no_proxy": "127.0.0.1"}


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    output = done.stdout + done.stderr
    print(command[-1], output, sep="\n")
    assert done.returncode == 0 and "Traceback" not in output
    return output


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def serving(folder, command):
    """Waits until the server prints its address, which means that it is ready."""
    log = folder / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command.split(), cwd=folder, env=environment(), stdout=output, stderr=output
        ) as server,
    ):
        try:
            deadline = time.monotonic() + 600
            while "http://127.0.0.1:" not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield
            assert server.poll() is None, log.read_text()
        finally:
            server.terminate()


def write_exports(folder):
    """The board's logs under the guide's headers, and without the simulator's view ids."""
    for log in (folder / "data" / "logs").iterdir():
        target = folder / ("exports" if (folder / "my-logs" / log.name).exists() else "new-exports")
        target.mkdir(exist_ok=True)
        rows = pd.read_csv(log, dtype=str).drop(columns="view_id", errors="ignore")
        place = {"location": "searched_town" if "views" in log.name else "town"}
        rows.rename(columns=OWN_NAMES | place).to_csv(target / log.name, index=False)


def write_ratings(folder):
    """Made-up ratings under each name that the examples use, with the ids that they ask for."""
    ratings = simulate_ratings(200, 150, 6000, 0)[0].to_pandas()
    ratings.columns = ["user", "item", "rating", "timestamp"]
    ratings["item"] = ratings["item"].replace({2: 260, 3: 1196})
    ratings.to_csv(folder / "ratings.csv", index=False)
    (folder / "ml-100k").mkdir()
    ratings.to_csv(folder / "ml-100k" / "u.data", sep="\t", header=False, index=False)
    with zipfile.ZipFile(folder / "ml-1m.zip", "w") as archive:
        lines = ratings.to_csv(header=False, index=False).replace(",", "::")
        archive.writestr("ml-1m/ratings.dat", lines)
    part = np.arange(len(ratings)) % 10
    for name, rows in {"train": part > 1, "validation": part == 1, "test": part == 0}.items():
        ratings[rows].to_csv(folder / f"{name}.csv", index=False)
    pairs = pd.merge(*(ratings[[name]].drop_duplicates() for name in ("user", "item")), how="cross")
    pairs[::7].to_csv(folder / "listed.csv", index=False)
    pairs.assign(score=-pairs["item"]).to_csv(folder / "mine.csv", index=False)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    run(folder, "bash", "-ec", BOARD)
    write_exports(folder)
    write_ratings(folder)
    shutil.copytree(ROOT / "data" / "sample", folder / "data" / "sample")
    shutil.copy(ROOT / "data" / "sample" / "table.csv", folder)
    numbers = np.random.default_rng(0).normal(size=(60, 4)) * [1, 0.8, 0.5, 0.2]
    for name, rows in {"measurements": numbers[:50], "new-rows": numbers[50:]}.items():
        pd.DataFrame(rows, columns=[*"abcd"]).to_csv(folder / f"{name}.csv", index=False)
    return folder


def has_code(page):
    return any(language in ("sh", "python") for language, _ in blocks(page))


@pytest.mark.parametrize("page", [*filter(has_code, PAGES)], ids=lambda page: page.name)
def test_a_page_can_be_followed(page, examples, tmp_path):
    is_new = any("clicklens init" in code for _, code in blocks(page))
    folder = tmp_path / "reader"
    shutil.copytree(examples, folder, ignore=shutil.ignore_patterns("data") if is_new else None)
    port, output = free_port(), ""
    with ExitStack() as servers:
        for language, code in blocks(page):
            code = re.sub(r"(--port |127\.0\.0\.1:)\d+", rf"\g<1>{port}", code)
            if file := re.match(r"# (\S+\.\w+)\n", code):
                (folder / file[1]).write_text(code)
            elif re.match(r"clicklens (api|serve) ", code):
                servers.enter_context(serving(folder, code))
            elif language == "python":
                output += run(folder, sys.executable, "-c", VARIABLES + code)
            elif language == "sh" and not code.startswith("make "):
                output += run(folder, "bash", "-ec", code)
    assert [text for text in EXPECTED.get(page.name, ()) if text not in output] == []


def test_the_readmes_make_commands_work_in_a_fresh_clone(tmp_path):
    [commands] = [code for _, code in blocks(ROOT / "README.md") if code.startswith("make ")]
    run(tmp_path, "git", "clone", ROOT, "clone")
    run(tmp_path / "clone", "env", "-u", "PYTHONPATH", "bash", "-ec", commands)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_elsewhere_and_runs_the_demo(source, tmp_path):
    run(tmp_path, sys.executable, ROOT / ".ci" / "check_install.py", source)
