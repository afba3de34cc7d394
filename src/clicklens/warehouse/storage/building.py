"""Write the parts of one commit, in a folder of its own. They count once a catalog names them."""

import itertools
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from clicklens.atomic import checksum, sync
from clicklens.warehouse.storage.entries import FORMAT_VERSION, ParquetPart
from clicklens.warehouse.storage.parts import SHAPES
from clicklens.warehouse.storage.session import Session

PARQUET_OPTIONS = (
    "format parquet, parquet_version v2",
    # Ids hardly repeat within a row group, so a large dictionary or a Bloom filter only costs time.
    "dictionary_size_limit 8192, write_bloom_filter false",
    # A row group is held in memory, so its size is limited in bytes for the sake of long texts.
    "row_group_size_bytes '16MB'",
)


@dataclass(frozen=True)
class Builder(Session):
    """A session that also writes parts."""

    folder: Path

    def subfolder(self, stem: str) -> str:
        """Make a new folder, and return its name. Threads never get the same one."""
        for copy in itertools.count(1):
            with suppress(FileExistsError):
                (self.folder / f"{stem[:16]}-{copy}").mkdir(parents=True)
                break
        return f"{stem[:16]}-{copy}"

    def write(self, rows: str, shape: str, name: str) -> ParquetPart | None:
        """Store a relation as one part, unless it is empty."""
        path = self.folder / f"{name}.parquet"
        [(_, count, *_)] = self._copy(rows, shape, path, "preserve_order false")
        if not count:
            path.unlink()
            return None
        return self._seal(path, count)

    def write_days(
        self, rows: str, shape: str, name: str, days: list[date]
    ) -> dict[date, ParquetPart]:
        """Store a relation as one part for each of its days, which are among `days`."""
        if len(days) == 1:  # a plain copy streams its rows; a partitioned one buffers them
            part = self.write(rows, shape, f"{name}/{days[0]}")
            return {days[0]: part} if part else {}
        staging, parts = self.folder / name / "staging", {}
        by_day = "partition_by (day), write_partition_columns true"
        for written, count, _, _, _, keys, *_ in self._copy(rows, shape, staging, by_day):
            day = date.fromisoformat(keys["day"])
            assert day not in parts, "DuckDB writes one file for each partition"
            path = staging.with_name(f"{day}.parquet")
            parts[day] = self._seal(Path(written).rename(path), count)
        shutil.rmtree(staging, ignore_errors=True)
        return dict(sorted(parts.items()))

    def _copy(self, rows: str, shape: str, path: Path, *options: str) -> list[tuple[Any, ...]]:
        path.parent.mkdir(parents=True, exist_ok=True)
        columns = ", ".join(
            f'"{name}"::{type_} as "{name}"' for name, type_ in SHAPES[shape].items()
        )
        written_as = ", ".join([*PARQUET_OPTIONS, *options, "return_stats"])
        copy = f"copy (select {columns} from {rows}) to $path ({written_as})"
        return self.connection.execute(copy, {"path": str(path)}).fetchall()

    def _seal(self, path: Path, rows: int) -> ParquetPart:
        with ThreadPoolExecutor(1) as pool:  # one waits for the disk while the other computes
            synced, sha256 = pool.submit(sync, path), checksum(path)
            synced.result()
        file = path.relative_to(self.workspace.warehouse).as_posix()
        return ParquetPart(file=file, rows=rows, sha256=sha256, format_version=FORMAT_VERSION)

    def _verify(self, parts: list[ParquetPart]) -> None:
        own = self.folder.relative_to(self.workspace.warehouse).as_posix()
        super()._verify([part for part in parts if not part.file.startswith(own)])
