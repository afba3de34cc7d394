"""Find the log files, and name them as the catalog does."""

import os
from collections.abc import Collection
from pathlib import Path

from clicklens.errors import ClicklensError
from clicklens.reading import (
    is_ignored,
    is_table,
)
from clicklens.sources import Delivery
from clicklens.store.workspace import Workspace
from clicklens.warehouse.loading.arrivals import Arrival
from clicklens.warehouse.storage.catalog import Catalog


def find_arrivals(
    workspace: Workspace, catalog: Catalog, path: Path | None, ignore: Collection[str] = ()
) -> list[Arrival]:
    """The log files at `path`, in path order."""
    if path is None:
        files = (
            _walk(workspace, workspace.logs.resolve(), ignore) if workspace.logs.is_dir() else []
        )
    elif (path := path.expanduser()).is_dir():
        files = _walk(workspace, path.resolve(), ignore)
    elif path.is_file():
        files = [path.parent.resolve() / path.name]
    else:
        raise ClicklensError(f"{path} is not a file or a folder. Check the path given to --logs.")
    names = dict(zip(names_of(workspace, files), files, strict=True))
    return [Arrival(names[name], name, catalog.paths.get(name)) for name in sorted(names)]


def with_delivery(
    workspace: Workspace, catalog: Catalog, found: list[Arrival], delivery: Delivery
) -> list[Arrival]:
    """The files that were found but belong to no source, and then the sources' new files."""
    names = names_of(workspace, [file.receipt for file in delivery.files])
    fetched = [
        Arrival(file.path, name, catalog.paths.get(name), fetched=file)
        for name, file in zip(names, delivery.files, strict=True)
    ]
    claimed = delivery.local_files
    own = [each for each in found if not (claimed and each.path.resolve() in claimed)]
    return own + sorted(fetched, key=lambda each: each.name)


def find_vanished(workspace: Workspace, catalog: Catalog, arrivals: list[Arrival]) -> list[str]:
    """The names of the files that were there at the last ingest, and are no longer."""
    found = {arrival.name for arrival in arrivals}
    return [
        name
        for name, seen in catalog.paths.items()
        if name not in found and not seen.is_gone and not (workspace.root / name).exists()
    ]


def _walk(workspace: Workspace, root: Path, ignore: Collection[str]) -> list[Path]:
    files, skipped = [], workspace.outputs
    for folder, subfolders, names in os.walk(root, onerror=_unreadable, followlinks=True):
        skipped.add(Path(folder).resolve())  # a link may lead back to it
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if not name.startswith((".", "_")) and Path(folder, name).resolve() not in skipped
        ]
        paths = (Path(folder, name) for name in names)
        files += [
            path for path in paths if path not in skipped and path.is_file() and is_table(path)
        ]
    return [file for file in files if not (ignore and is_ignored(file.relative_to(root), ignore))]


def _unreadable(error: OSError) -> None:
    raise ClicklensError(f"{error.filename} cannot be listed: {error.strerror}. Mend that first.")


def names_of(workspace: Workspace, files: list[Path]) -> list[str]:
    """The files' keys in the catalog."""
    prefixes = {f"{workspace.logs.resolve()}/": f"{workspace.logs.name}/", f"{workspace.root}/": ""}

    def name_of(file: str) -> str:
        folder = next(filter(file.startswith, prefixes), "")
        name = prefixes.get(folder, "") + file.removeprefix(folder)
        return os.fsencode(name).decode(errors="backslashreplace")

    return [name_of(str(file)) for file in files]
