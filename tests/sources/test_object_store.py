"""Sources on a real S3 server."""

from pathlib import Path

import pytest

from clicklens.sources import SourceUnavailableError
from clicklens.warehouse import unload

pytestmark = pytest.mark.system

HEADER = b"timestamp,job_id,clicked\n"


def test_new_and_rewritten_objects_are_loaded_and_no_others(s3, with_sources):
    board = with_sources({"name": "web", "kind": "views", "path": "s3://board/web/**/*.csv"})
    s3.pipe("board/web/date=2026-03-01/a.csv", HEADER + b"2026-03-01 10:00,A,1\n")
    assert board.statuses() == {"sources/web/board/web/date=2026-03-01/a.csv": "loaded"}
    assert board.statuses() == {}

    s3.pipe("board/web/date=2026-03-01/b.csv", HEADER + b"2026-03-01 10:00,B,0\n")
    assert len(board.statuses()) == 1
    s3.pipe("board/web/date=2026-03-01/a.csv", HEADER + b"2026-03-01 10:00,A,0\n")
    assert len(board.statuses()) == 1
    assert board.job_days() == [(1, "A", 1, 0), (1, "B", 1, 0)]


def test_an_object_can_be_unloaded_by_its_name(s3, with_sources):
    board = with_sources({"name": "web", "path": "s3://board/staging/"})
    s3.pipe("board/staging/views.csv", HEADER + b"2026-03-01 10:00,A,1\n")
    [name] = board.statuses()
    unload(board.context, Path(name))
    board.ingest(reload=True)
    assert board.job_days() == []


@pytest.mark.parametrize("fault", ["down", "wrong key"])
def test_a_store_that_fails_changes_nothing(s3, with_sources, monkeypatch, closed_port, fault):
    board = with_sources({"name": "web", "path": "s3://board/failing/*.csv"})
    s3.pipe("board/failing/views.csv", HEADER + b"2026-03-01 10:00,A,1\n")
    with monkeypatch.context() as patch:
        patch.setenv("AWS_MAX_ATTEMPTS", "1")
        patch.setattr(type(s3), "retries", 1)
        if fault == "down":
            patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed_port}")
        else:
            patch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
        with pytest.raises(SourceUnavailableError, match="web could not be read") as error:
            board.ingest()
    assert "secret" not in str(error.value)
    assert not board.workspace.catalog.exists()
    board.ingest()
    assert board.job_days() == [(1, "A", 1, 1)]


def test_an_archived_object_is_refused_alone_and_loads_once_restored(s3, with_sources, monkeypatch):
    """SeaweedFS archives nothing, so the client is given S3's answer for that one key."""
    from botocore.exceptions import ClientError
    from s3fs.errors import translate_boto_error

    call = type(s3)._call_s3

    async def archived(self, method, *arguments, **named):
        if method == "get_object" and named["Key"] == "cold/old.csv":
            error = {"Code": "InvalidObjectState", "Message": "Not valid for the storage class"}
            raise translate_boto_error(ClientError({"Error": error}, "GetObject"))
        return await call(self, method, *arguments, **named)

    board = with_sources({"name": "web", "path": "s3://board/cold/"})
    s3.pipe("board/cold/old.csv", HEADER + b"2026-03-01 10:00,A,1\n")
    s3.pipe("board/cold/new.csv", HEADER + b"2026-03-02 10:00,A,0\n")
    with monkeypatch.context() as patch:
        patch.setattr(type(s3), "_call_s3", archived)
        refusal = board.command("ingest", status=1).output
    assert "board/cold/old.csv could not be fetched: Not valid for the " in " ".join(
        refusal.split()
    )
    assert board.job_days() == [(2, "A", 1, 0)]
    board.ingest()
    monkeypatch.setattr(type(s3), "_call_s3", archived)
    board.ingest(reload=True)
    assert board.job_days() == [(1, "A", 1, 1), (2, "A", 1, 0)]
