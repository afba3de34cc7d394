import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from clicklens.context import Context
from clicklens.settings.loading import load_settings
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace
from tests.board import Board

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real public data sets, which the repository does not hold."""
    folder = Path(os.environ.get("CLICKLENS_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real data: set CLICKLENS_TEST_DATA")
    return folder


@pytest.fixture
def today():
    """In UTC. Just before midnight it waits for the next day, which then outlasts the test."""
    if (seconds_left := -time.time() % 86_400) < 300:
        time.sleep(seconds_left + 1)
    return datetime.now(UTC).date()


@pytest.fixture
def make_context(tmp_path):
    """`make_context("cv.repeats=2")` is a context on this test's workspace."""

    def make(*assignments, preset=None, name="workspace"):
        settings = load_settings(preset=preset, assignments=assignments)
        return Context(Workspace(tmp_path / name), settings, Overrides(preset, None, assignments))

    return make


@pytest.fixture
def make_board(make_context):
    return lambda *assignments, **options: Board(make_context(*assignments, **options))


@pytest.fixture
def board(make_board):
    return make_board()


@pytest.fixture
def clicklens(tmp_path):
    """Run the real command in a process of its own, on this test's workspace."""

    def run(*arguments, status=0):
        result = subprocess.run(
            [sys.executable, "-m", "clicklens", *map(str, arguments)],
            env={**os.environ, "CLICKLENS_WORKSPACE": str(tmp_path / "workspace")},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium under Playwright."""
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        give_up = pytest.fail if os.environ.get("CLICKLENS_REQUIRE_BROWSER") else pytest.skip
        give_up("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=quiet)
        yield chromium
        chromium.close()
