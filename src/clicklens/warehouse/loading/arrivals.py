"""Tell by their stamps and hashes which of the log files are new."""

import hashlib
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from clicklens.errors import ClicklensError
from clicklens.reading import (
    EVENT_KINDS,
    date_in_name,
    decompressed,
    kind_in_name,
    partitions_of,
)
from clicklens.sources import FetchedFile
from clicklens.threads import cores
from clicklens.warehouse.loading.joining import layout_of
from clicklens.warehouse.storage.entries import LoadedFile, SeenPath, Stamp, StoredRefusal

Status = Literal[
    "pending", "loaded", "alias", "unchanged", "refused", "held", "growing", "unloaded"
]

THREADED_BYTES = 100_000


@dataclass
class Arrival:
    """One file on its way through an ingest."""

    path: Path
    name: str
    """Its key in the catalog. Paths inside the workspace are relative, so that it can be moved."""
    before: SeenPath | None
    stamp: Stamp | None = field(init=False)
    hash: str | None = None
    status: Status = "pending"
    order: int | None = None
    """The load order of its content."""
    refusal: str | None = None
    is_read_again: bool = False
    """Whether to parse it even if its content is known."""
    joinable_by: Hashable = None
    """Small files that are equal in this may be read as one."""
    fetched: FetchedFile | None = None

    def __post_init__(self) -> None:
        self.stamp = stamp_of(self.path)
        self.order = self.before.order if self.before else None

    @cached_property
    def partitions(self) -> dict[str, str]:
        return partitions_of(self.path)

    @property
    def size(self) -> int:
        return self.stamp.size if self.stamp else 0

    @property
    def kind(self) -> str | None:
        """What its source says that it holds."""
        return self.fetched.kind if self.fetched else None

    @property
    def is_newly_refused(self) -> bool:
        before = self.before
        was_refused = before is not None and before.refusal is not None
        is_same = before is not None and (
            before.stamp == self.stamp or (self.hash is not None and before.hash == self.hash)
        )
        return self.status == "refused" and not (was_refused and is_same)

    @property
    def holds_other_bytes(self) -> bool:
        """Whether the path holds other content than at the last ingest."""
        return self.order != (self.before.order if self.before else None)

    def as_seen(self, tried_with: str) -> SeenPath | None:
        """The catalog's entry for the path, or None if the next ingest must look at it again."""
        if self.status == "growing" or self.stamp is None:
            return None
        return SeenPath(
            stamp=self.stamp,
            hash=self.hash,
            order=self.order,
            named_day=date_in_name(self.path),
            refusal=StoredRefusal(message=self.refusal, tried_with=tried_with)
            if self.refusal
            else None,
            is_unloaded=self.status == "unloaded",
        )

    def recall(self, tried_with: str) -> None:
        """Reuse the last ingest's outcome, if neither the file nor the settings have changed."""
        if self.before is None or self.before.stamp != self.stamp or self.before.is_gone:
            return
        self.hash = self.before.hash
        if self.before.is_unloaded:
            self.status = "unloaded"
        elif self.is_read_again:
            return
        elif self.before.refusal is None:
            self.status = "unchanged"
        elif self.before.refusal.tried_with == tried_with:
            self.status, self.refusal = "refused", self.before.refusal.message

    def identify(self) -> None:
        """Hash the decompressed bytes."""
        digest = hashlib.sha256()
        try:
            for number, block in enumerate(decompressed(self.path)):
                digest.update(block)
                self.joinable_by = None if number else layout_of(block)
        except ClicklensError as error:
            self.refuse(str(error))
        except OSError as error:
            self.refuse(
                f"{self.path} cannot be read: {error.strerror}. Mend that, and ingest again."
            )
        else:
            self.hash = digest.hexdigest()
            if self.before and self.before.is_unloaded and self.before.hash == self.hash:
                self.status = "unloaded"
            elif self.fetched and self.fetched.refusal:
                self.refuse(self.fetched.refusal)
            self.check_unchanged()

    def check_unchanged(self) -> bool:
        """Leave a file for the next ingest if it has changed since this one began."""
        is_unchanged = stamp_of(self.path) == self.stamp
        if not is_unchanged:
            self.status = "growing"
        return is_unchanged

    def refuse(self, message: str) -> None:
        if self.check_unchanged():
            self.status, self.refusal = "refused", message

    def is_copy_of(self, file: LoadedFile) -> bool:
        """Whether it has the file's bytes, and its path gives no other kind, date or partition."""
        if self.hash != file.hash:
            return False
        named = self.kind or kind_in_name(self.path)
        if file.kind in EVENT_KINDS and named not in (None, file.kind):
            return False
        own = self.partitions
        if any(own.get(column, value) != value for column, value in file.partitions.items()):
            return False
        return file.named_day is None or date_in_name(self.path) in (None, file.named_day)


def identify_all(arrivals: list[Arrival]) -> None:
    """Threads speed up the hashing of large files, and would only hinder that of small ones."""
    with ThreadPoolExecutor(cores()) as pool:
        running = [pool.submit(a.identify) for a in arrivals if a.size > THREADED_BYTES]
        for arrival in arrivals:
            if arrival.size <= THREADED_BYTES:
                arrival.identify()
        for future in running:
            future.result()


def stamp_of(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return Stamp(size=status.st_size, modified_ns=status.st_mtime_ns, changed_ns=status.st_ctime_ns)
