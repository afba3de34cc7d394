"""The API as a process: following the live model, its token, its log and its end."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from clicklens import ClicklensError, load_ranker
from clicklens.serving.api.server import TOKEN_VARIABLE, token_for

pytestmark = pytest.mark.system

BRIEF = ["job_id", "click_chance", "bid", "score"]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def ranker_folder(board):
    return board.workspace.artifacts / "ranker" / board.command("status")["scores_ranker"]


def test_changes_under_load_fail_no_request_and_mix_no_models(board, jobs, start_api):
    search = {"query": "manager", "job_ids": list(jobs.job_id[:50])}
    expected = {
        version: load_ranker(board.root, version).rank(**search)[BRIEF].to_dict("records")
        for version in (board.old, board.new)
    }
    assert expected[board.old] != expected[board.new]

    with start_api(board.root, "--workers", "2") as api:

        def logged(text, times):
            wait_until(lambda: api.log.read_text().count(text) == times)

        logged(f"Serving model {board.new}", 2)
        script, url = Path(__file__).with_name("steady_load.py"), str(api.client.base_url)
        command, pipe = [sys.executable, script, url, json.dumps(search)], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as load:
            answers = [load.stdout.readline()]

            def answered_by(version):
                while version not in answers[-1]:
                    answers.append(load.stdout.readline())

            board.command("models", "rollback")
            logged(f"Serving model {board.old}", 2)
            answered_by(board.old)
            state_of_old, old_ranker = (
                board.workspace.state.read_bytes(),
                ranker_folder(board),
            )

            board.command("models", "promote", board.new)
            logged(f"Serving model {board.new}", 4)
            answered_by(board.new)

            (old_ranker / "ranker.bin").write_bytes(b"cut short")
            board.workspace.state.write_bytes(state_of_old)
            logged(f"damaged. Run the flow that made it again. Still serving model {board.new}", 2)
            assert api.client.get("/health").json() == {"model": board.new, "is_current": False}
            assert "clicklens_model_is_current 0.0" in api.client.get("/metrics").text

            for served in board.workspace.artifacts.glob("ranker/*/ranker.bin"):
                served.write_bytes(b"")
            assert api.client.post("/rank", json=search).json()["ads"] == expected[board.new]
            load.stdin.close()
            answers += load.stdout

        mapped = [
            {one.path for one in worker.memory_maps() if one.path.endswith("ranker.bin")}
            for worker in psutil.Process(api.process.pid).children()
        ]
        [shared], [also] = filter(None, mapped)
        assert shared == also

    assert not Path(shared).exists()
    assert [answer for answer in answers if answer.startswith("failed")] == []
    for answer in map(json.loads, answers):
        assert answer["ads"] == expected[answer["model"]]


def test_a_refresh_under_load_shows_a_new_an_edited_and_a_filled_ad(board, jobs, start_api):
    search = {"query": "manager", "explain": True}
    edited, filled = load_ranker(board.root).rank("manager").job_id[:2]
    rows = jobs.set_index("job_id").loc[[edited, edited, filled]].assign(updated_at="2026-03-04")
    rows.index = pd.Index(["posted", edited, filled], name="job_id")
    rows.loc["posted", "posted_at"] = rows.loc[filled, "closed_at"] = "2026-03-04"
    rows.loc[edited, "title"] = "Zookeeper and Manager"

    def changes(answer):
        titles = {ad["job_id"]: ad["title"] for ad in json.loads(answer)["ads"]}
        return "posted" in titles, "Zookeeper" in titles[edited], filled not in titles

    with start_api(board.root, "--workers", "2") as api:
        wait_until(lambda: api.log.read_text().count("Serving model") == 2)
        script, url = Path(__file__).with_name("steady_load.py"), str(api.client.base_url)
        command, pipe = [sys.executable, script, url, json.dumps(search)], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as load:
            answers = [load.stdout.readline()]
            for count in (1, 2, 3):  # each deletes the ranker that the API may just be loading
                rows[:count].to_csv(board.workspace.logs / f"jobs-2026-03-04-part{count}.csv")
                assert board.command("refresh")["outcome"] == "published"
            while not all(changes(answers[-1])):
                answers.append(load.stdout.readline())
            load.stdin.close()
            answers += load.stdout
        assert "Still serving" not in api.log.read_text()

    assert [answer for answer in answers if answer.startswith("failed")] == []
    assert changes(answers[0]) == (False, False, False)


def test_a_workspace_of_the_first_release_serves_at_once_and_unchanged(released, start_api):
    before = {path: path.stat().st_mtime_ns for path in released.rglob("*") if path.is_file()}
    then = json.loads((Path(__file__).parents[1] / "release" / "format-1-rank.json").read_text())
    with socket.socket() as stalled, start_api(released) as api:  # which must stop all the same
        stalled.connect((api.client.base_url.host, api.client.base_url.port))
        stalled.sendall(b"POST /rank HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        answer = api.client.post("/rank", json={"query": "nurse", "top": 10}).json()
        new_jobs = pd.read_csv(released.parent / "new-jobs.csv", dtype=str, keep_default_na=False)
        scores = api.client.post("/score", json={"jobs": new_jobs.to_dict("records")}).json()
    assert [ad["job_id"] for ad in answer["ads"]] == [ad["job_id"] for ad in then["ads"]]
    for now, was in zip(answer["ads"], then["ads"], strict=True):
        assert (now["click_chance"], now["score"]) == pytest.approx(
            (was["adjusted_ctr"], was["score"])
        )
    for name, column in pd.read_csv(released.parent / "scores.csv").iloc[:, 1:].items():
        assert scores[name] == pytest.approx(list(column))
    assert {path: path.stat().st_mtime_ns for path in before} == before


def test_a_guarded_server_that_starts_before_its_ranker_is_copied(trained, start_api, tmp_path):
    folder, shown = tmp_path / "deployed", {"Authorization": "Bearer sesame"}
    search = {"query": "hushword", "job_ids": ["1"], "context": {"user_id": "visitor-8841"}}
    search["context"]["device"] = "hushword"
    with start_api(folder, env=os.environ | {TOKEN_VARIABLE: "sesame"}) as api:
        ask = api.client
        assert ask.get("/health").status_code == 503
        assert ask.post("/rank", json=search, headers=shown).status_code == 503
        shutil.copytree(ranker_folder(trained), folder)
        wait_until(lambda: ask.get("/health").status_code == 200)

        for wrong in ({}, {"Authorization": "Bearer sesam"}, {"Authorization": "sesame"}):
            assert ask.post("/rank", json=search, headers=wrong).status_code == 401
        assert ask.get("/metrics").status_code == ask.get("/openapi.json").status_code == 401
        assert ask.post("/rank", json=search, headers=shown).json()["model"] == trained.new
        assert ask.post("/rank?q=hushword", json=search | {"top": 0}, headers=shown).is_client_error
        assert ask.get("/hushword", headers=shown).status_code == 404
        assert ask.get("/openapi.json", headers=shown).json()["security"] == [{"token": []}]
        metrics = ask.get("/metrics", headers=shown).text
        assert 'clicklens_request_seconds_count{route="/rank",status="401"} 3.0' in metrics
        assert "clicklens_unknown_ads_total 1.0" in metrics
        assert 'clicklens_unknown_context_total{column="device"} 1.0' in metrics

        workers = psutil.Process(api.process.pid).children()
        api.process.kill()
    wait_until(lambda: not any(map(is_running, workers)))
    for private in ("hushword", "visitor-8841", "sesame"):
        assert private not in api.log.read_text() + metrics


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "jobs.example"])
def test_any_address_but_loopback_needs_a_token(host, monkeypatch):
    for blank in ("", " "):
        monkeypatch.setenv(TOKEN_VARIABLE, blank)
        with pytest.raises(ClicklensError, match=TOKEN_VARIABLE):
            token_for(host)
    assert [token_for(own) for own in ("127.0.0.1", "::1", "localhost")] == [None] * 3
    monkeypatch.setenv(TOKEN_VARIABLE, "sesame\n")
    assert token_for(host) == "sesame"


def test_the_command_refuses_before_it_listens(trained, monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It listened."))
    assert TOKEN_VARIABLE in trained.command("api", "--host", "0.0.0.0", status=2)["error"]
