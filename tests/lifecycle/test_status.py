import pytest

from clicklens.ctr.ad.validation.results import CrossValidation

pytestmark = pytest.mark.system


def test_status_shows_gaps_and_days_not_run(running_board):
    running_board.deliver(6).command("ingest")

    status = running_board.command("status")

    assert (status["live_model"], status["live_model_day"]) == (running_board.live(), "2026-03-03")
    assert status["gaps"] == ["2026-03-04", "2026-03-05"]
    assert status["not_run"] == ["2026-03-06"]
    assert status["stale"] == status["alerts"] == []


def test_status_of_nothing_writes_nothing(clicklens, tmp_path):
    result = clicklens("status")
    assert "Live model   none" in result.stdout and "There is no workspace" in result.stderr
    assert not (tmp_path / "workspace").exists()


def test_a_damaged_record_is_explained(running_board):
    running_board.workspace.state.write_text("{")

    assert "registry.json is damaged" in running_board.command("status", status=1)["error"]


def test_each_thing_that_needs_a_person_is_named(running_board, today):
    board, (second, third) = running_board, (running_board.night(day).model for day in (2, 3))
    board.deliver(6).deliver(5, kinds=("jobs", "views")).run(day=5)
    board.write("views-late.csv", "timestamp,job_id,view_id", "2026-03-03 12:00:00,late,late")
    board.command("ingest")
    board.command("models", "rollback")

    status, attention = board.command("status"), board.attention()

    assert (status["scores_model"], status["rolled_back_from"]) == (second, third)
    assert status["scores_age_days"] == (today - board.day(3)).days
    assert second in attention["hold"]
    for kind, day in {"stale": 3, "missing": 4, "failed": 5, "not run": 6}.items():
        assert str(board.day(day)) in attention[kind]


def test_a_live_model_that_does_not_beat_a_constant_needs_attention(running_board):
    night = running_board.deliver(4).run(
        "training.sigma=1000",
        "training.sparsity=0",
        "gate.tolerance=1e9",
        "gate.min_gain=-1e9",
        with_report=True,
    )
    context = running_board.context()

    assert CrossValidation.read(night.artifact(context, "cv")).test_gain < 0
    assert running_board.live() == night.model
    assert "predicts unseen ads no better" in running_board.attention()["weak model"]
    assert (
        "Nothing needed attention"
        not in night.artifact(context, "report").file("report.md").read_text()
    )
