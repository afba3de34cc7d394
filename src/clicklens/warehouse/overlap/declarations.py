"""What the setting `overlap`, or a source's key of that name, says about each loaded file."""

from pathlib import PurePosixPath

from clicklens.reading import is_ignored as matches_any
from clicklens.settings import Settings
from clicklens.settings.warehouse import Overlap
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import LoadedFile


def changed_declarations(catalog: Catalog, settings: Settings) -> dict[int, Overlap | None]:
    """Today's declaration, for each file that was last judged with another."""
    patterns = {f"sources/{each.name}": each.overlap for each in settings.sources if each.overlap}
    patterns |= settings.overlap
    declared = {order: _declared(file, patterns) for order, file in enumerate(catalog.files)}
    return {o: own for o, own in declared.items() if own != catalog.files[o].declared}


def _declared(file: LoadedFile, patterns: dict[str, Overlap]) -> Overlap | None:
    """The last pattern that matches decides."""
    for pattern in reversed(patterns):
        if any(matches_any(PurePosixPath(name), [pattern]) for name in file.paths):
            return patterns[pattern]
    return None
