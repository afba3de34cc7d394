"""The one object that knows where everything in a workspace lives."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from clicklens.console import note
from clicklens.errors import ClicklensError
from clicklens.upgrade.state import superseded_paths

_last_writes: dict[Path, float] = {}


@dataclass(unsafe_hash=True)
class Workspace:
    """A folder of logs, warehouse and artifacts. Nothing is created until the first write."""

    root: Path

    def __post_init__(self) -> None:
        root = self.root
        self.settings_file = root / "clicklens.yaml"
        self.logs = root / "logs"
        self.warehouse = root / "warehouse"
        self.catalog = self.warehouse / "catalog.json"
        self.analyst_database = root / "warehouse.duckdb"
        self.artifacts = root / "artifacts"
        self.state = root / "registry.json"
        """The record of every decision and night, and of what is published."""
        self.refresh_queue = root / ".refresh.lock"
        """Locked by the one refresh that may wait for another writer."""
        self.monitoring = root / "monitoring.parquet"
        self.latest_scores = root / "scores" / "latest.parquet"
        self.latest_lists = root / "recommendations" / "latest.parquet"
        self.index_page = root / "index.html"
        self.prefect_home = root / "prefect"
        self.deployed = self.prefect_home / "deployments.json"
        """What the settings gave Prefect's deployments when `serve` last started."""
        self.refresh_failure = self.prefect_home / "refresh-failure"
        """Notes the last alert about a scheduled refresh, until a refresh succeeds."""
        self.cache = root / "cache"
        """What can be deleted at any time, at the cost of computing it again."""
        self.day_tables = self.cache / "days"
        """A folder for each day, with what its visitors and users did."""
        self.scratch = root / "tmp"
        """Unfinished artifacts and DuckDB's spill files."""
        self.fetched = self.scratch / "sources"
        """The sources' files, while they are being loaded."""
        self.receipts = root / "sources"
        """A small file for each that was fetched from a source."""

    @classmethod
    def locate(cls, folder: str | os.PathLike[str] | None = None) -> "Workspace":
        """The given folder, else `CLICKLENS_WORKSPACE`, else `./data`."""
        chosen = folder or os.environ.get("CLICKLENS_WORKSPACE") or "data"
        return cls(Path(chosen).expanduser().resolve())

    def require(self) -> None:
        """A mistyped folder must not become a new, empty workspace."""
        if not self.root.is_dir():
            raise ClicklensError(
                f"There is no workspace at {self.root}. Check --workspace, or create it with "
                "`clicklens init`."
            )

    @property
    def outputs(self) -> set[Path]:
        """What clicklens writes, and so must never take for a log."""
        return {
            self.warehouse,
            self.analyst_database,
            self.artifacts,
            self.state,
            *superseded_paths(self.root),
            self.monitoring,
            self.latest_scores.parent,
            self.latest_lists.parent,
            self.prefect_home,
            self.cache,
            self.receipts,
            self.scratch,
        }

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the only writer, waiting for another if need be. A thread may nest this."""
        with self.lock_if_free() as is_locked:
            if not is_locked:
                note(f"Waiting for another clicklens command that is writing to {self.root}")
            with self._file_lock():
                yield

    def last_write(self) -> float:
        """When this process last gave up the lock, or 0 if it never has."""
        return _last_writes.get(self.root, 0)

    @contextmanager
    def lock_if_free(self) -> Iterator[bool]:
        """Be the only writer if no other is at work, and yield whether that is so."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            stack.callback(lambda: _last_writes.update({self.root: time.time()}))
            try:
                stack.enter_context(self._file_lock().acquire(blocking=False))
                is_locked = True
            except Timeout:
                is_locked = False
            yield is_locked

    def _file_lock(self) -> BaseFileLock:
        return FileLock(self.root / ".lock", is_singleton=True)
