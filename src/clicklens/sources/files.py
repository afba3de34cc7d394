"""The files that a glob matches, on disk or in an object store, through fsspec."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path, PurePosixPath
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from clicklens.errors import ClicklensError
from clicklens.reading import date_in_name, is_ignored, is_table
from clicklens.sources.address import DAY, Address
from clicklens.sources.fetched import Delivery, FetchedFile, Inbox
from clicklens.sources.selecting import select_from_file
from clicklens.store.artifacts import digest

_ANY_DAY = "[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]"
_SIGNS_OF_CHANGE = ("size", "mtime", "ETag", "etag", "LastModified", "last_modified", "updated")
_CLOCK_ERROR = timedelta(minutes=1)


def fetch_files(inbox: Inbox, delivery: Delivery) -> None:
    address, root = Address(inbox.source), inbox.workspace.root
    pattern = DAY.sub(_ANY_DAY, address.text)
    with address.explaining_errors("s3"):
        system, pattern = _open(pattern, root)
        listed = dict(_tables(system, pattern, inbox))
    if not listed:
        delivery.warnings.append(f"The path of the source {inbox.source.name} matches no file.")
        return
    if isinstance(system, LocalFileSystem):
        delivery.local_files |= {Path(remote).resolve() for remote in listed}
    names = {
        remote: _name(address.without_own_secrets(remote.removeprefix(f"{root}/")))
        for remote in listed
    }
    for remote, details in sorted(listed.items()):
        own = _version(details, inbox)
        parts = _parts(names[remote], _day_of(remote, address.text), inbox)
        if parts := {name: day for name, day in parts.items() if not inbox.has(name, own)}:
            copy = inbox.file(f".{names[remote]}" if inbox.source.select else names[remote], own)
            with address.explaining_errors("s3"):
                try:
                    system.get_file(remote, str(copy.path))
                except PermissionError as error:  # the store is up, but withholds this file
                    cause = address.hide(error.strerror or str(error)).rstrip(".")
                    delivery.files.append(_withheld(inbox.file(next(iter(parts)), own), cause))
                    continue
                if details["size"] not in (None, copy.path.stat().st_size):
                    raise OSError(f"{remote} changed or was cut short while it was fetched")
            delivery.files += _selected(copy, parts, inbox)
    present = {str(inbox.receipts / name) for name in names.values()}
    delivery.withdrawn += [
        receipt
        for receipt in inbox.receipts.rglob("*")
        if receipt.is_file()
        and present.isdisjoint([str(receipt), re.sub(f"-{_ANY_DAY}$", "", str(receipt))])
    ]


def _open(pattern: str, root: Path) -> tuple[Any, str]:
    """A relative path starts at the workspace, and a folder stands for all the files below it."""
    if "://" not in pattern:
        pattern = str(root / Path(pattern).expanduser())
    system, path = fsspec.url_to_fs(pattern, skip_instance_cache=True, use_listings_cache=False)
    if _is_web_address(path):  # to fsspec, any file that holds a link is a folder
        is_folder = system.info(path).get("mimetype") == "text/html" and system.isdir(path)
    else:
        is_folder = not re.search(r"[*?\[]", path) and system.isdir(path)
    return system, f"{path}/**" if is_folder else path


def _is_web_address(path: str) -> bool:
    """Whether it is an HTTP address without wildcards."""
    return re.fullmatch(r"https?://[^*\[]*", path) is not None


def _tables(system: Any, pattern: str, inbox: Inbox) -> Iterator[tuple[str, dict[str, Any]]]:
    """The matching files, except those that would be ignored in the logs folder."""
    fixed = re.sub(r"[^/]*[*?\[].*|[^/]*$", "", pattern, count=1)
    if _is_web_address(pattern):
        # `glob` would take a server's error for no match. A feed that is made on demand has another
        # size at each request, and HTTP itself tells when it is cut short.
        found = {pattern: system.info(pattern) | {"size": None}}
    else:
        found = system.glob(pattern, detail=True)
    for remote, details in found.items():
        below = Path(remote.removeprefix(fixed))
        is_aside = any(part.startswith((".", "_")) for part in below.parts) or not is_table(below)
        is_ours = not inbox.workspace.outputs.isdisjoint([Path(remote), *Path(remote).parents])
        if details["type"] == "directory" or details["size"] == 0 or is_aside or is_ours:
            continue
        if not is_ignored(below, inbox.settings.ignore):
            yield remote, details


def _version(details: dict[str, Any], inbox: Inbox) -> str:
    """It changes with the file. It is empty if nothing but a fetch can tell whether it has."""
    signs = [details.get(sign) for sign in _SIGNS_OF_CHANGE]
    with suppress(KeyError, ValueError, TypeError):
        # HTTP's time is in whole seconds, so a file that is new may change and keep it.
        if parsedate_to_datetime(details["Last-Modified"]) < datetime.now(UTC) - _CLOCK_ERROR:
            signs.append(details["Last-Modified"])
    return digest([inbox.version, list(map(str, signs))]) if any(signs[1:]) else ""


def _name(remote: str) -> str:
    """A key may be any text, but its copy must stay inside the source's folder."""
    return "/".join(part.replace("..", "%2E%2E") for part in remote.split("/") if part.strip("."))


def _day_of(remote: str, pattern: str) -> date | None:
    """The day that `$day` matched in the path, else the one in the file's name or partition."""
    folders = reversed(PurePosixPath(remote).parts) if DAY.search(pattern) else ()
    found = (date_in_name(Path(part)) for part in (remote, *folders))
    return next(filter(None, found), None)


def _parts(name: str, day: date | None, inbox: Inbox) -> dict[str, date | None]:
    """Each result's name and `$day`. An undated file gives a result for each day of the window."""
    if day or not DAY.search(inbox.source.select or ""):
        return {name: day}
    return {f"{name}-{each}": each for each in inbox.window()}


def _withheld(file: FetchedFile, cause: str) -> FetchedFile:
    """An empty file, which the warehouse refuses under the name of the one that was not given."""
    file.path.write_bytes(b"")
    remedy = "Restore it if it is archived, allow reading it, or `unload` it."
    return replace(file, refusal=f"{file.receipt} could not be fetched: {cause}. {remedy}")


def _selected(copy: FetchedFile, parts: dict[str, date | None], inbox: Inbox) -> list[FetchedFile]:
    if (select := inbox.source.select) is None:
        return [copy]
    files = {inbox.file(name, copy.version): day for name, day in parts.items()}
    targets = {file.path: day for file, day in files.items()}
    try:
        select_from_file(copy.path, select, targets, inbox.workspace, inbox.settings)
    except ClicklensError as error:
        first = next(iter(files))
        copy.path.replace(first.path)
        return [replace(first, refusal=f"{first.receipt}: {error}")]
    copy.path.unlink()
    return list(files)
