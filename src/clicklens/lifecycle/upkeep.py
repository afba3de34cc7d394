"""Check a workspace for damage, and free the space of what can be made again."""

import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from clicklens.atomic import sync
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.published import published_scores
from clicklens.progress import Progress, no_progress
from clicklens.store.artifacts import MANIFEST, PRUNED, Artifact
from clicklens.warehouse.catalog import Catalog, ParquetPart
from clicklens.warehouse.parts import verify as verify_parts

DAY_SECONDS = 24 * 60 * 60
PRUNABLE_KINDS = frozenset({"features", "filtered", "numbers", "ratings", "scores", "tokens"})
"""Intermediates and scores. A kind that is not named here is never pruned."""


@dataclass(frozen=True)
class Verification:
    artifacts: int
    parts: int
    damage: list[str]


@dataclass(frozen=True)
class Surplus:
    """Something that `prune` would remove."""

    path: Path
    size: int
    reason: str
    is_artifact: bool = False

    def remove(self) -> None:
        if not self.is_artifact:
            _delete(self.path)
            return
        # Marked first, so that a kill leaves a pruned artifact and not a damaged one.
        (self.path / PRUNED).touch()
        sync(self.path)
        for path in _contents(self.path):
            _delete(path)


def verify(context: Context, progress: Progress = no_progress) -> Verification:
    """Compare every artifact and every part of the warehouse with its checksums."""
    store, damage = context.artifacts, []
    artifacts = [artifact for kind in store.kinds() for artifact in store.of_kind(kind)]
    try:
        parts = Catalog.read(context.workspace).parts()
    except ClicklensError as error:
        parts, damage = [], [str(error)]
    stored: list[Artifact | ParquetPart] = [*artifacts, *parts]
    for done, item in enumerate(stored, start=1):
        try:
            if isinstance(item, ParquetPart):
                verify_parts(context.workspace, [item])
            elif item.manifest and not item.is_pruned:
                item.verify()
        except (ClicklensError, OSError) as error:
            damage.append(str(error))
        progress(done, len(stored))
    return Verification(len(artifacts), len(parts), damage)


def find_surplus(context: Context) -> list[Surplus]:
    """What can go. Nothing that was used in the last 24 hours is among it."""
    return [*_old_artifacts(context), *_retired_parts(context), *_leftovers(context)]


def prune(context: Context) -> list[Surplus]:
    """Remove what can go, and return it."""
    if not find_surplus(context):
        return []
    with context.workspace.lock():
        surplus = find_surplus(context)  # again: a run that we waited for may have used some
        for item in surplus:
            item.remove()
    return surplus


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in _tree(path) if file.is_file())


def _old_artifacts(context: Context) -> Iterator[Surplus]:
    days, in_service = context.settings.retention_days, _in_service(context)
    for kind in sorted(PRUNABLE_KINDS):
        for artifact in context.artifacts.of_kind(kind):
            files = _contents(artifact.path)
            is_old = artifact.is_pruned or _days_unused(artifact.path) > days
            if files and is_old and artifact not in in_service:
                reason = f"unused for {_days_unused(artifact.path):.0f} days"
                yield Surplus(artifact.path, sum(map(size_of, files)), reason, is_artifact=True)


def _in_service(context: Context) -> list[Artifact]:
    """`rank` reads the published scores and their features, however old they are."""
    scores = published_scores(context)
    return [scores, context.artifacts.input_of(scores, "features")] if scores else []


def _retired_parts(context: Context) -> Iterator[Surplus]:
    folder = context.workspace.warehouse
    active = {folder / part.file for part in Catalog.read(context.workspace).parts()}
    for path in sorted(folder.glob("[0-9]*/**/*.parquet")):
        if path not in active and _days_unused(path) > 1:
            yield Surplus(path, size_of(path), "replaced in the warehouse")


def _leftovers(context: Context) -> Iterator[Surplus]:
    workspace = context.workspace
    folders = (
        workspace.root,
        workspace.warehouse,
        workspace.nights,
        workspace.latest_scores.parent,
    )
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
