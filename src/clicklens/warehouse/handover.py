"""Have other processes write parts for a commit. Only the process that holds the lock commits.

A call may run twice, or outlive the ingest that asked for it, as when a worker is taken for dead.
So each attempt writes in a folder of its own, and counts only if its result comes back.
"""

import shutil
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from clicklens import __version__
from clicklens.errors import ClicklensError
from clicklens.settings import Settings
from clicklens.store.database import connect
from clicklens.store.faults import explaining_faults
from clicklens.store.workspace import Workspace
from clicklens.warehouse.building import Builder
from clicklens.warehouse.catalog import Catalog

R = TypeVar("R")

Work = Callable[[Builder, Catalog], R]
"""It must survive pickling. It gets a copy of the catalog, so its changes to that are lost."""

_DRAFT = "draft-catalog.json"


class WorkerMap(Protocol):
    """Makes each call on a worker, and returns the results in order. `text` names the work."""

    def __call__(self, text: str, calls: Sequence[Callable[[], R]]) -> list[R]: ...


@dataclass(frozen=True)
class Handover:
    on_workers: WorkerMap
    settings: Settings

    def run(
        self, text: str, builder: Builder, catalog: Catalog, works: Sequence[Work[R]]
    ) -> list[R]:
        """The results of the works, whose parts then lie within the builder's folder."""
        if not works:
            return []
        folder = builder.folder / _unique_name()
        folder.mkdir(parents=True)
        # A large catalog is written once, where sending it with each call would take long.
        (folder / _DRAFT).write_text(catalog.model_dump_json(exclude_defaults=True), "utf-8")
        attempt = partial(_attempt, builder.workspace, self.settings, __version__, folder)
        done = self.on_workers(text, [partial(attempt, work) for work in works])
        (folder / _DRAFT).unlink()
        for abandoned in set(folder.iterdir()) - {own for own, _ in done}:
            shutil.rmtree(abandoned, ignore_errors=True)
        with suppress(OSError):  # they stay unless nothing was written
            folder.rmdir()
            builder.folder.rmdir()
        return [result for _, result in done]


def _attempt(
    workspace: Workspace, settings: Settings, version: str, folder: Path, work: Work[R]
) -> tuple[Path, R]:
    """Runs on a worker. Returns the folder that it wrote in, and the result."""
    if version != __version__:
        raise ClicklensError(
            f"A worker has clicklens {__version__}, and this run has {version}. Nothing was lost. "
            "Install the same version on every machine."
        )
    draft, own = folder / _DRAFT, folder / _unique_name()
    if not draft.is_file():
        raise ClicklensError(
            f"A worker does not see {workspace.root} as this run does. Nothing was lost. Mount "
            "the workspace at that path on every worker."
        )
    try:
        with explaining_faults(workspace), connect(workspace, settings) as connection:
            catalog = Catalog.model_validate_json(draft.read_bytes())
            return own, work(Builder(workspace, connection, own), catalog)
    finally:
        if not draft.exists():  # the ingest has failed meanwhile, or has gone on without us
            shutil.rmtree(own, ignore_errors=True)


def _unique_name() -> str:
    return uuid.uuid4().hex[:16]
