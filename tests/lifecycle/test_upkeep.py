"""A workspace that runs every night does not fill its disk."""

import os
import time
from datetime import date, timedelta

import pytest

from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.lifecycle.upkeep.pruning import is_upkeep_due, size_of, tidy_up
from tests.simulated_board import PlainBoard

pytestmark = pytest.mark.system

SHORT = "retention_days=1", "upkeep.report_days=1"


def is_whole(board, day, kind):
    return board.context().artifacts.at(kind, getattr(board.night(day), kind)).is_whole()


def night_with_upkeep(board, day, *assignments, **options):
    context = board.context(*assignments)
    if is_upkeep_due(context, board.deliver(day).run(*assignments, **options)):
        tidy_up(context)


def test_old_nights_lose_their_files_and_then_their_manifests(running_board):
    board = running_board
    board.run(day=9, no_promote=True)
    assert board.night(9, trials=True)
    night_with_upkeep(board, 4, *SHORT)

    assert [is_whole(board, day, "features") for day in (2, 3, 4)] == [False, False, True]
    assert [is_whole(board, day, "cv") for day in (3, 4)] == [False, True]
    assert all(is_whole(board, day, kind) for day in (1, 4) for kind in ("model", "snapshot"))
    assert len(board.context().artifacts.of_kind("features")) == 4

    night_with_upkeep(board, 5, *SHORT)
    night_with_upkeep(board, 6, *SHORT)

    assert board.context().artifacts.at("features", board.night(1).features).path.exists() is False
    assert board.command("status")["stale"] == []
    assert board.night(9, trials=True) is None
    assert board.command("artifacts", "verify")["damage"] == []


@pytest.mark.slow
def test_an_old_model_can_still_go_live_and_be_reported_on(running_board):
    board, first = running_board, running_board.night(1).model
    night_with_upkeep(board, 4, *SHORT)

    board.command("models", "promote", first)
    board.deliver(5).run("exclude_days=[2026-03-05]", with_report=True)

    assert board.published() == (first, 5)
    assert board.run(day=2).model == board.night(2).model


@pytest.mark.parametrize(
    ("setting", "options"), [("upkeep.enabled=false", {}), ("seed=0", {"no_promote": True})]
)
def test_a_trial_or_the_setting_removes_nothing(running_board, setting, options):
    night_with_upkeep(running_board, 4, *SHORT, setting, **options)

    assert is_whole(running_board, 1, "features")


def test_what_is_published_stays_however_old(running_board):
    board = running_board
    board.deliver(4).run("window_days=1", "publishing.max_loss=0", "gate.min_gain=0.99")
    for path in board.workspace.artifacts.glob("*/*"):
        os.utime(path, (time.time() - 400 * 86_400,) * 2)

    board.command("artifacts", "prune", "--yes", "--set", "retention_days=1")

    assert [is_whole(board, 2, kind) for kind in ("features", "scores", "cv")] == [False] * 3
    assert [is_whole(board, 3, kind) for kind in ("features", "scores", "cv")] == [True] * 3


@pytest.mark.slow
def test_the_disk_stops_growing_over_120_nights(tmp_path):
    """With the default retention. Only each day's record, of a few kilobytes, is added for good."""
    scenario = Scenario(days=120, start=date(2026, 3, 1), jobs=60, mean_views=40)
    board = PlainBoard(write_logs(scenario, tmp_path).logs, tmp_path / "workspace")
    board.day = lambda number: scenario.start + timedelta(number - 1)
    workspace, for_good, passing = board.workspace, {}, {}
    kept = [workspace.artifacts / kind for kind in ("model", "snapshot")]
    for day in range(1, 121):
        night_with_upkeep(board, day, with_report=True)
        kinds = set(workspace.artifacts.iterdir()) - set(kept)
        left_out = workspace.logs, workspace.warehouse, kept[0], *kinds
        for_good[day] = size_of(workspace.root) - sum(map(size_of, left_out))
        # Counted, because a night's ranker is nearly twice as large when wording has helped.
        passing[day] = sum(len(list(kind.iterdir())) for kind in kinds), sum(map(size_of, kinds))

    print({day: (for_good[day], *passing[day]) for day in range(10, 121, 10)})
    assert len(board.state().nights) == 120
    assert (for_good[120] - for_good[70]) / 50 < 8_000
    assert passing[120][0] <= 1.02 * passing[90][0]
    assert passing[120][1] < 1.5 * passing[30][1]
