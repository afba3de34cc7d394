def test_status_shows_gaps_and_days_not_run(running_board):
    running_board.deliver(6).command("ingest")

    status = running_board.command("status")

    assert (status["live_model"], status["live_model_day"]) == (running_board.live(), "2026-03-03")
    assert status["gaps"] == ["2026-03-04", "2026-03-05"]
    assert status["not_run"] == ["2026-03-06"]
    assert status["stale"] == status["alerts"] == []


def test_status_of_nothing_writes_nothing(clicklens, tmp_path):
    assert "Live model   none" in clicklens("status").stdout
    assert not (tmp_path / "workspace").exists()


def test_a_damaged_registry_is_explained(running_board):
    running_board.workspace.registry.write_text("{")

    assert "registry.json is damaged" in running_board.command("status", status=1)["error"]
