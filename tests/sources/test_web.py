"""A feed on a web server, on loopback."""

import threading
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from clicklens.sources import SourceUnavailableError

pytest.importorskip("aiohttp")

JOBS = "job_id,title,description\nA,{},<a href='apply'>Apply</a>\n"


@pytest.fixture
def feed(with_sources):
    """What the server sends, and the board that has it as a source."""
    feed = SimpleNamespace(
        title="Cook", status=200, modified=None, is_chunked=False, end=b"0\r\n\r\n"
    )

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            body = JOBS.format(feed.title).encode()
            self.send_response(feed.status)
            self.send_header("Connection", "close")
            if feed.modified:
                self.send_header("Last-Modified", feed.modified)
            if feed.is_chunked:
                self.send_header("Transfer-Encoding", "chunked")
                body = b"%x\r\n%b\r\n%b" % (len(body), body, feed.end)
            else:
                self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/jobs.csv?v=2"
        feed.board = with_sources({"name": "feed", "kind": "jobs", "path": url})
        yield feed
        server.shutdown()


def titles(board):
    board.ingest()
    return [title for (title,) in board.sql("select title from jobs")]


@pytest.mark.parametrize("kind", ["chunked", "undated", "changed within a second"])
def test_a_feed_that_cannot_tell_whether_it_has_changed_is_fetched(feed, kind):
    feed.is_chunked = kind == "chunked"
    feed.modified = formatdate(usegmt=True) if "second" in kind else None
    assert titles(feed.board) == ["Cook"]
    feed.title = "Chef"
    assert titles(feed.board) == ["Chef"]


def test_a_feed_of_the_same_size_is_fetched_when_its_time_is_new(feed):
    feed.modified = "Sun, 01 Mar 2020 10:00:00 GMT"
    assert titles(feed.board) == ["Cook"]
    assert feed.board.statuses() == {}
    feed.title, feed.modified = "Chef", "Mon, 02 Mar 2020 10:00:00 GMT"
    assert titles(feed.board) == ["Chef"]


def test_a_feed_that_fails_or_is_cut_short_loads_nothing(feed):
    feed.status = 503
    with pytest.raises(SourceUnavailableError, match="503"):
        feed.board.ingest()
    feed.status, feed.is_chunked, feed.end = 200, True, b""
    with pytest.raises(SourceUnavailableError):
        feed.board.ingest()
    assert not feed.board.workspace.catalog.exists()
