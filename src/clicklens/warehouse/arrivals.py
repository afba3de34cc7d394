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
    date_in_name,
    decompressed,
    kind_in_name,
    partitions_of,
)
from clicklens.sources import FetchedFile
from clicklens.threads import cores
from clicklens.warehouse.entries import LoadedSource, SeenFile, Stamp, StoredRefusal
from clicklens.warehouse.exports import part_name
from clicklens.warehouse.joining import layout_of

Status = Literal["pending", "loaded", "alias", "unchanged", "refused", "growing", "unloaded"]

THREADED_BYTES = 100_000


@dataclass
class Arrival:
    """One file on its way through an ingest."""

    path: Path
    name: str
    """Its key in the catalog. Paths inside the workspace are relative, so that it can be moved."""
    before: SeenFile | None
    stamp: Stamp | None = field(init=False)
    hash: str | None = None
    status: Status = "pending"
    source: int | None = None
    refusal: str | None = None
    is_read_again: bool = False
    """Whether to parse it even if its content is known."""
    joinable_by: Hashable = None
    """Small files that are equal in this may be read as one."""
    fetched: FetchedFile | None = None

    def __post_init__(self) -> None:
        self.stamp = stamp_of(self.path)
        self.source = self.before.source if self.before else None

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
        return self.source != (self.before.source if self.before else None)

    def as_seen(self, tried_with: str) -> SeenFile | None:
        """The catalog's entry for the path, or None if the next ingest must look at it again."""
        if self.status == "growing" or self.stamp is None:
            return None
        return SeenFile(
            stamp=self.stamp,
            hash=self.hash,
            source=self.source,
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
            self.check_steady()

    def check_steady(self) -> bool:
        """Leave a file for the next ingest if it has changed since this one began."""
        is_steady = stamp_of(self.path) == self.stamp
        if not is_steady:
            self.status = "growing"
        return is_steady

    def refuse(self, message: str) -> None:
        if self.check_steady():
            self.status, self.refusal = "refused", message

    def is_copy_of(self, source: LoadedSource) -> bool:
        """Whether it has the source's bytes, and its name implies no other kind, date or part."""
        if self.hash != source.hash:
            return False
        named = self.kind or kind_in_name(self.path)
        if source.kind in ("views", "clicks") and named not in (None, source.kind):
            return False
        own = self.partitions
        if any(own.get(column, value) != value for column, value in source.partitions.items()):
            return False
        part = None if self.name in source.paths else part_name(self.name)
        if part and any(part.is_sibling_of(part_name(name)) for name in source.paths):
            return False
        return source.named_day is None or date_in_name(self.path) in (None, source.named_day)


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
