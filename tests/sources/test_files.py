"""Sources that are files on disk."""

import gzip
import json
from datetime import date

import pytest

from clicklens.errors import UsageError
from clicklens.settings.loading import load_settings
from clicklens.settings.sources import LogSource
from clicklens.sources.address import Address

COUNTS = "date,job_id,views,clicks\n2026-03-0{},A,{},1\n"


def put(board, name, text):
    path = board.workspace.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return path


def test_only_what_is_new_is_fetched_and_no_copy_stays(with_sources):
    board = with_sources({"name": "ads", "kind": "counts", "path": "export/**"})
    put(board, "export/one.csv", COUNTS.format(1, 10))
    put(board, "export/_SUCCESS", "done")
    put(board, "export/_temporary/two.csv", COUNTS.format(2, 99))
    assert board.statuses() == {"sources/ads/export/one.csv": "loaded"}
    assert board.statuses() == {}
    put(board, "export/two.csv.gz", COUNTS.format(2, 20))
    put(board, "export/one.csv", COUNTS.format(1, 150))
    assert list(board.statuses().values()) == ["loaded", "loaded"]
    assert board.job_days() == [(1, "A", 150, 1), (2, "A", 20, 1)]
    assert not board.workspace.fetched.exists()
    assert len(board.statuses(reload=True)) == 2


def test_the_kind_settles_what_a_name_leaves_open(with_sources):
    sources = [
        {"name": n, "kind": k, "path": f"{n}/*"} for n, k in (("a", "views"), ("b", "clicks"))
    ]
    board = with_sources(*sources)
    put(board, "a/clicks.csv", "timestamp,job_id\n2026-03-01 10:00,A\n2026-03-01 11:00,A\n")
    put(board, "b/x.csv", "timestamp,job_id\n2026-03-01 10:01,A\n")
    board.ingest()
    assert board.job_days() == [(1, "A", 2, 1)]


def test_one_select_turns_nested_json_into_views_and_clicks(with_sources):
    shown = "select t as timestamp, unnest(page.ids) as job_id from source where what = 'serp'"
    clicked = "select t as timestamp, hit.ref as job_id from source where what = 'tap';"
    board = with_sources(
        {"name": "shown", "kind": "views", "path": "logs/raw/*.json", "select": shown},
        {"name": "clicked", "kind": "clicks", "path": "logs/raw/*.json", "select": clicked},
        timezone="America/New_York",
    )
    events = [
        {"t": "2026-03-02T01:00:00Z", "what": "serp", "page": {"ids": ["007", "B"]}},
        {"t": "2026-03-02T01:00:09Z", "what": "tap", "hit": {"ref": "007"}},
    ]
    put(board, "logs/raw/x.json", "\n".join(map(json.dumps, events)))
    assert set(board.statuses().values()) == {"loaded"}
    assert board.job_days() == [(1, "007", 1, 1), (1, "B", 1, 0)]


def test_a_csv_is_all_text_and_its_folders_are_columns(with_sources):
    select = (
        "select $day as date, site || ref as job_id, n::int * 2 as views, 1 as clicks from source"
    )
    board = with_sources({"name": "x", "kind": "counts", "path": "in/$day/*/*", "select": select})
    put(board, "in/2026-03-02/site=de/a.csv", "ref;n\r\n007;5\r\n\r\n1.60;6\r\n")
    board.ingest()
    assert board.job_days() == [(2, "de007", 10, 1), (2, "de1.60", 12, 1)]


def test_a_file_of_many_days_is_asked_for_the_days_being_run(with_sources):
    select = "from source where date::date = $day"
    board = with_sources({"name": "x", "path": "all.csv", "select": select}, window_days=2)
    put(board, "all.csv", COUNTS.format(1, 10) + "2026-03-02,A,20,1\n2026-03-03,A,30,1\n")
    board.ingest(days=[date(2026, 3, 2)])
    assert board.job_days() == [(1, "A", 10, 1), (2, "A", 20, 1)]
    assert board.statuses(days=[date(2026, 3, 3)]) == {"sources/x/all.csv-2026-03-03": "loaded"}


@pytest.mark.parametrize(
    ("select", "cause"),
    [
        ("from read_csv('{other}')", "can read the relation `source` and no other"),
        ("from '{other}'", "`source`"),
        ("copy source to '{other}'", "one SELECT"),
        ("from source; from source", "one SELECT"),
        ("select nothing from source", "nothing"),
    ],
)
def test_a_select_reads_its_source_and_nothing_else(with_sources, tmp_path, select, cause):
    other = tmp_path / "other.csv"
    other.write_text(COUNTS.format(2, 20))
    board = with_sources({"name": "x", "path": "in/*", "select": select.format(other=other)})
    put(board, "in/a.csv", COUNTS.format(1, 10))
    assert board.statuses() == {"sources/x/in/a.csv": "refused"}
    [refused] = board.warehouse.refused_files()
    assert cause in refused.message
    assert other.read_text() == COUNTS.format(2, 20)

    with_sources({"name": "x", "path": "in/*", "select": "from source"}).ingest()
    assert board.job_days() == [(1, "A", 10, 1)]
    assert not board.warehouse.refused_files()


def test_a_damaged_file_is_refused_and_the_others_load(with_sources):
    board = with_sources({"name": "x", "path": "in", "select": "from source"})
    put(board, "in/a.csv", COUNTS.format(1, 10))
    put(board, "in/b.csv", COUNTS.format(2, 20) + "2026-03-02,B,1,1,1,1\n2026-03-02,C,1,1\n")
    put(board, "in/c.json", '{"date": "2026-03-03", "job_id": "A", "views": 3, "clicks": 0}\n{"da')
    assert list(board.statuses().values()) == ["loaded", "refused", "refused"]
    assert board.job_days() == [(1, "A", 10, 1)]


def test_a_path_that_matches_nothing_is_warned_of(with_sources):
    said = with_sources({"name": "x", "path": "typo/*"}).command("ingest").stderr
    assert "matches no file" in said


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        ("[{name: x}]", "either a path or a database"),
        ("[{name: x, path: a}, {name: X, path: b}]", "a name of its own"),
        ("[{name: ../x, path: a}]", "sources.0.name"),
        ("[{name: x, database: 'postgresql://me:hunter2@db/jobs'}]", "Put it in the environment"),
    ],
)
def test_wrong_settings_are_refused_without_their_secrets(sources, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        load_settings(assignments=[f"sources={sources}"])
    assert "hunter2" not in str(refusal.value)


def test_a_file_keeps_its_name_whatever_the_environment_holds(with_sources, monkeypatch):
    board = with_sources({"name": "x", "path": "incoming/*"})
    put(board, "incoming/a.csv", COUNTS.format(1, 10))
    board.ingest()
    monkeypatch.setenv("OLDPWD", "incoming")
    monkeypatch.setenv("SOME_KEY", "incoming")
    put(board, "incoming/a.csv", COUNTS.format(1, 200))
    assert board.statuses() == {"sources/x/incoming/a.csv": "loaded"}
    assert board.job_days() == [(1, "A", 200, 1)]


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("http://127.0.0.1:8080/feeds/jobs.xml", "http://127.0.0.1:8080/feeds/jobs.xml"),
        ("http://me:hunter2@host/${FEED_TOKEN}/jobs.xml", "http://me:***@host/***/jobs.xml"),
    ],
)
def test_a_name_loses_the_secrets_of_its_address_and_nothing_else(monkeypatch, path, name):
    monkeypatch.setenv("FEED_TOKEN", "abc123")
    address = Address(LogSource(name="x", path=path))
    assert address.without_own_secrets(address.text) == name


def test_a_source_declares_its_overlap_and_is_read_again_with_new_settings(with_sources):
    web, app = {"name": "web", "path": "web/*"}, {"name": "app", "path": "app/*"}
    board = with_sources(web, app)
    put(board, "web/a.csv", "date,job_id,views,clicks,seen\n2026-03-01,A,10,1,1\n")
    put(board, "app/a.csv", "date,job_id,views,clicks,seen\n2026-03-01,A,30,1,2\n")
    assert set(board.statuses().values()) == set(board.statuses().values()) == {"held"}
    with_sources(web, app | {"overlap": "add"}).ingest()
    assert board.job_days() == [(1, "A", 40, 2)]
    with_sources(web, app | {"overlap": "add"}, columns={"clicks": "seen"}).ingest()
    assert board.job_days() == [(1, "A", 40, 3)]


def test_a_renamed_source_counts_once(with_sources):
    board = with_sources({"name": "old", "path": "in/*"})
    put(board, "in/a.csv", COUNTS.format(1, 10))
    board.ingest()
    put(board, "in/a.csv", COUNTS.format(1, 10) + "2026-03-02,A,20,1\n")
    with_sources({"name": "new", "path": "in/*"}).ingest()
    assert board.job_days() == [(1, "A", 10, 1), (2, "A", 20, 1)]
