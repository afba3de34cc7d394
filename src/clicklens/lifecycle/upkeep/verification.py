"""Check a workspace for damage."""

from dataclasses import dataclass

from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.progress import Progress, no_progress
from clicklens.store.artifacts import Artifact
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import ParquetPart
from clicklens.warehouse.storage.parts import verify as verify_parts


@dataclass(frozen=True)
class Verification:
    artifacts: int
    parts: int
    damage: list[str]


def verify(context: Context, progress: Progress = no_progress) -> Verification:
    """Compare every artifact and every part of the warehouse with its checksums."""
    artifacts, damage = context.artifacts.of_every_kind(), []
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
