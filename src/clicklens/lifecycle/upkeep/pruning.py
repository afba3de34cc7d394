"""Free the space of what can be made again."""

import shutil
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rich.filesize import decimal as file_size

from clicklens.atomic import sync
from clicklens.console import note
from clicklens.context import Context
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.storage import read_state, write_state
from clicklens.lifecycle.upkeep.retention import DAY_SECONDS, expired_artifacts, retention_cutoff
from clicklens.lifecycle.versions import CODE_VERSIONS
from clicklens.store.artifacts import MANIFEST, PRUNED
from clicklens.store.workspace import Workspace
from clicklens.warehouse.storage.catalog import Catalog


@dataclass(frozen=True)
class Surplus:
    """Something that `prune` would remove."""

    path: Path
    size: int
    reason: str
    keeps_manifest: bool = False

    def remove(self, workspace: Workspace) -> None:
        if not self.keeps_manifest:
            # Moved aside first, so that a kill leaves no half of a folder in its place.
            _delete(self.path.rename(workspace.scratch / f"removed-{uuid.uuid4().hex}"))
            return
        # Marked first, so that a kill leaves a pruned artifact and not a damaged one.
        (self.path / PRUNED).touch()
        sync(self.path)
        for path in _contents(self.path):
            _delete(path)


def find_surplus(context: Context) -> list[Surplus]:
    finders = (_old_artifacts, _old_caches, _retired_parts, _leftovers)
    return [surplus for find in finders for surplus in find(context)]


def prune(context: Context) -> list[Surplus]:
    """Remove what can go, and return it."""
    if not find_surplus(context):
        return []
    with context.workspace.lock():
        surplus = find_surplus(context)  # again: a run that we waited for may have used some
        for item in surplus:
            item.remove(context.workspace)
    return surplus


def is_upkeep_due(context: Context, night: Night) -> bool:
    """Upkeep follows each real daily run, so that a workspace stays small unattended."""
    return context.settings.upkeep.enabled and not night.is_trial


def tidy_up(context: Context) -> None:
    _drop_old_trials(context)
    if removed := prune(context):
        note(f"Upkeep freed {file_size(sum(item.size for item in removed))}.")


def drop_replaced_parts(context: Context) -> None:
    """Each refresh replaces today's parts, so readers get an hour to finish with them, not a day.

    The caller holds the lock.
    """
    for item in _retired_parts(context, days=1 / 24):
        item.remove(context.workspace)


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in _tree(path) if file.is_file())


def _drop_old_trials(context: Context) -> None:
    with context.workspace.lock():
        state = read_state(context.workspace)
        cutoff = retention_cutoff(context, context.settings.upkeep.report_days)
        recent = [one for one in state.trials.values() if one.at and one.at.timestamp() >= cutoff]
        write_state(context.workspace, state.having(trials={one.day: one for one in recent}))


def _old_artifacts(context: Context) -> Iterator[Surplus]:
    for artifact in expired_artifacts(context):
        reason = f"not needed, and last used {_days_unused(artifact.path):.0f} days ago"
        if files := _contents(artifact.path):
            yield Surplus(artifact.path, sum(map(size_of, files)), reason, keeps_manifest=True)
        elif artifact.kind in CODE_VERSIONS:
            yield Surplus(
                artifact.path, size_of(artifact.path), "the manifest of a pruned artifact"
            )


def _old_caches(context: Context) -> Iterator[Surplus]:
    cutoff = retention_cutoff(context, context.settings.retention_days)
    for path in sorted(context.workspace.cache.glob("embeddings/*/*.parquet")):
        if path.stat().st_mtime < cutoff:
            yield Surplus(path, size_of(path), "unused vectors")
    for folder in sorted(context.workspace.day_tables.glob("*")):
        if folder.stat().st_mtime < cutoff:
            yield Surplus(folder, size_of(folder), "unused tables of a day's users")


def _retired_parts(context: Context, days: float = 1) -> Iterator[Surplus]:
    folder = context.workspace.warehouse
    active = {folder / part.file for part in Catalog.read(context.workspace).parts()}
    for path in sorted(folder.glob("[0-9]*/**/*.parquet")):
        if path not in active and _days_unused(path) > days:
            yield Surplus(path, size_of(path), "replaced in the warehouse")


def _leftovers(context: Context) -> Iterator[Surplus]:
    workspace = context.workspace
    folders = workspace.root, workspace.warehouse, workspace.latest_scores.parent
    drafts = [draft for folder in folders for draft in folder.glob(f".*.{'[0-9a-f]' * 32}.tmp*")]
    for path in sorted([*workspace.scratch.glob("*"), *drafts]):
        if min(map(_days_unused, _tree(path))) > 1:
            yield Surplus(path, size_of(path), "left by a run that was stopped")


def _contents(artifact: Path) -> list[Path]:
    return [path for path in artifact.iterdir() if path.name not in (MANIFEST, PRUNED)]


def _tree(path: Path) -> list[Path]:
    return [path, *path.rglob("*")]


def _days_unused(path: Path) -> float:
    try:
        return (time.time() - path.stat().st_mtime) / DAY_SECONDS
    except FileNotFoundError:  # a running command has just removed it
        return 0.0


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
