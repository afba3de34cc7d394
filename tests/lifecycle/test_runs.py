"""Which days are run, which of them train, and which a backfill skips."""

import pytest

from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.backfills import days_to_train, up_to_date
from clicklens.lifecycle.days.staleness import missed_days
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.lifecycle.steps import produce
from clicklens.lifecycle.versions import CODE_VERSIONS
from clicklens.warehouse import Warehouse


def skipped(board, *assignments):
    days = [board.day(number) for number in (1, 2, 3)]
    warehouse = Warehouse.open(board.context(*assignments))
    return [day.day for day in up_to_date(warehouse, RunOptions(), days, days)]


def test_a_day_without_logs_or_without_its_clicks_is_not_run(running_board):
    running_board.deliver(4, kinds=("jobs", "views"))

    assert running_board.run(day=4).outcome == "not ready"
    assert running_board.run(day=5).outcome == "empty"
    assert running_board.published() == (running_board.night(3).model, 3)


def test_the_live_model_scores_a_day_that_does_not_train(running_board):
    live = running_board.deliver(4).live()

    assert running_board.run("filter.min_jobs=5000").outcome == "too few jobs"
    assert running_board.run("exclude_days=[2026-03-04]").outcome == "scored"
    assert running_board.published() == (live, 4)


def test_a_backfill_trains_on_every_nth_day_and_on_the_last(running_board):
    running_board.deliver(4).deliver(5, kinds=("jobs", "views")).command("ingest")
    warehouse = Warehouse.open(running_board.context())
    days = [running_board.day(number) for number in range(1, 7)]

    assert {day.day for day in days_to_train(warehouse, days, 2, last_only=False)} == {1, 3, 4}
    assert {day.day for day in days_to_train(warehouse, days, 2, last_only=True)} == {4}


def test_a_backfill_redoes_a_day_whose_settings_rows_or_model_have_changed(running_board):
    board = running_board
    assert skipped(board) == [1, 2, 3]
    assert skipped(board, "training.sigma=0.2") == []

    (board.night(1).artifact(board.context(), "model").path / "model.npz").unlink()
    late = "timestamp,job_id,view_id\n2026-03-03 12:00:00,late-job,late-view\n"
    (board.workspace.logs / "views-late.csv").write_text(late)
    board.command("ingest")
    assert skipped(board) == [2]


def test_missed_days_go_back_to_the_first_run_or_to_the_limit(running_board):
    def missed(*assignments):
        warehouse = Warehouse.open(running_board.context(*assignments))
        return [day.day for day in missed_days(warehouse, before=running_board.day(7))]

    assert missed() == [4, 5, 6]
    assert missed("schedule.catch_up_days=1") == [6]


@pytest.mark.parametrize("kind", CODE_VERSIONS)
def test_raising_a_code_version_redoes_the_days_but_makes_none_stale(
    running_board, monkeypatch, kind
):
    monkeypatch.setitem(CODE_VERSIONS, kind, CODE_VERSIONS[kind] + 1)

    assert skipped(running_board) == []
    assert running_board.command("status")["stale"] == []


def test_every_step_takes_its_code_version_from_the_table(running_board):
    store = running_board.context().artifacts
    used = {kind: store.of_kind(kind)[0].manifest["code_version"] for kind in store.kinds()}

    assert used.items() <= CODE_VERSIONS.items()


def test_settings_of_other_things_redo_no_day(running_board):
    assert skipped(running_board, "threads=1", "schedule.retries=0", "upkeep.enabled=false") == [
        1,
        2,
        3,
    ]


def test_an_error_is_recorded_as_the_days_failure(running_board):
    with pytest.raises(ClicklensError):
        running_board.deliver(4).run("cv.split=time", "window_days=1")

    assert running_board.attention()["failed"].startswith("2026-03-04 failed")


def test_a_step_reads_only_the_settings_that_its_version_covers(make_context):
    def version(*assignments, read=lambda settings: settings.search):
        context = make_context(*assignments)
        return produce(context, "search", {}, lambda _, given: read(given.settings)).version

    with pytest.raises(AttributeError, match="training"):
        version(read=lambda settings: settings.training)
    assert version() == version("training.sigma=0.2", "threads=1") != version("search.min_clicks=7")
