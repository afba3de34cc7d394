"""One simulated board gives the same counts and the same model, however its logs are laid out."""

import json
from types import SimpleNamespace

import pandas as pd
import pytest

from clicklens.ctr.simulator import PageScenario, write_logs
from tests.board import Board
from tests.simulated_board import PlainBoard

pytestmark = pytest.mark.system


class SearchBoard(PlainBoard):
    SETTINGS = f"{PlainBoard.SETTINGS}context_columns: [device]\n"

    def job_days(self):
        return Board(self.context()).job_days()


def save(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def pages_of(views):
    for _, page in views.sort_values("position").groupby("search_id"):
        yield next(page.itertuples()), page["job_id"].tolist()


def as_flat_files(logs, folder):
    for kind in ("jobs", "views", "clicks"):
        getattr(logs, kind).to_csv(folder / f"{kind}.csv", index=False)


def as_event_stream(logs, folder):
    def event(action, row, **attributes):
        return {
            "timestamp": row.timestamp,
            "action_name": action,
            "query_id": row.search_id,
            "client_id": row.user_id,
            "user_query": getattr(row, "query", None),
            "event_attributes": {"object": {"object_id": row.job_id}, **attributes},
        }

    events = [
        event("impression", view, position={"ordinal": view.position}, device=view.device)
        for view in logs.views.itertuples()
    ]
    events += [event(name, row) for row in logs.clicks.itertuples() for name in ("click", "hover")]
    save(folder / "ubi_events.jsonl", sorted(events, key=lambda event: event["timestamp"]))
    logs.jobs.to_csv(folder / "jobs.csv", index=False)


def as_pages(logs, folder):
    names = ("timestamp", "search_id", "user_id", "query", "device")
    pages = (
        {name: getattr(page, name) for name in names} | {"results": jobs}
        for page, jobs in pages_of(logs.views)
    )
    save(folder / "searches.jsonl", pages)
    save(folder / "clicks.jsonl", logs.clicks.drop(columns="view_id").to_dict("records"))
    logs.jobs.to_csv(folder / "jobs.csv", index=False)


def as_partitions(logs, folder):
    for kind, keys in (("views", ["dt", "device"]), ("clicks", ["dt"])):
        rows = getattr(logs, kind)
        rows = rows.assign(
            dt=rows["timestamp"].str[:10], timestamp=pd.to_datetime(rows["timestamp"])
        )
        rows.to_parquet(folder / kind, partition_cols=keys, index=False)
        (folder / kind / "_SUCCESS").touch()
    logs.jobs.to_parquet(folder / "jobs", partition_cols=["state"], index=False)


def as_ubi_queries_and_events(logs, folder):
    as_event_stream(logs, folder)
    queries = (
        {"timestamp": page.timestamp, "query_id": page.search_id, "query_response_hit_ids": jobs}
        for page, jobs in pages_of(logs.views)
    )
    save(folder / "ubi_queries.jsonl", queries)


@pytest.fixture(scope="module")
def board_in(tmp_path_factory):
    scenario = PageScenario(days=2, start=PlainBoard.day(1), jobs=120, mean_views=40)
    written = write_logs(scenario, tmp_path_factory.mktemp("simulated")).logs
    logs = SimpleNamespace()
    for kind in ("jobs", "views", "clicks"):
        files = sorted(written.glob(f"{kind}-*"))
        setattr(logs, kind, pd.concat(pd.read_csv(file, dtype=str) for file in files))
    logs.views["position"] = logs.views["position"].astype(int)

    def board_in(layout):
        board = SearchBoard(None, tmp_path_factory.mktemp("board"))
        layout(logs, board.workspace.logs)
        return board

    return board_in


@pytest.fixture(scope="module")
def flat(board_in):
    board = board_in(as_flat_files)
    board.run()
    assert board.weights(2).values.any()
    return board


@pytest.mark.parametrize("layout", [as_event_stream, as_pages, as_partitions])
def test_every_layout_gives_the_counts_and_the_model_of_flat_files(flat, board_in, layout):
    board = board_in(layout)
    board.run()
    assert board.job_days() == flat.job_days()
    assert board.weights(2) == flat.weights(2)


def test_a_view_in_both_of_ubis_files_counts_once(flat, board_in):
    board = board_in(as_ubi_queries_and_events)
    board.command("ingest")
    assert board.job_days() == flat.job_days()
