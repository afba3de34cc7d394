"""Join small files of one layout, since reading 50 rows costs about as much as reading 5,000."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from clicklens.errors import ClicklensError
from clicklens.reading import decompressed

_PARQUET = b"PAR1"
_JSON_KEY = re.compile(rb'"([^"]*)"\s*:')


@dataclass(frozen=True)
class Joined:
    """A file made of others, its members."""

    path: Path
    header_line: int | None
    sizes: list[int]
    """Each member's number of lines or records, less any header."""

    def first_lines(self) -> list[int]:
        return list(accumulate(self.sizes[:-1], initial=(self.header_line or 0) + 1))


def layout_of(content: bytes) -> Hashable:
    """What files must share to be joined: a schema, a set of keys or a header. None if unfit."""
    if content.startswith(_PARQUET):
        return _parquet_schema(content)
    first_line, line_end, _ = content.partition(b"\n")
    if first_line.startswith(b"{"):
        is_line_each = first_line.rstrip().endswith(b"}")
        return frozenset(_JSON_KEY.findall(content)) if is_line_each else None
    return first_line if line_end and b"\0" not in content else None


def join(paths: list[Path], folder: Path) -> Joined:
    """The joined file has the name and the folders of the first, since a path has meaning."""
    target = folder.joinpath(*paths[0].parts[1:])
    target.parent.mkdir(parents=True, exist_ok=True)
    contents = [b"".join(decompressed(path)) for path in paths]
    if contents[0].startswith(_PARQUET):
        return Joined(target, None, _join_parquet(contents, target))
    header = b"" if contents[0].startswith(b"{") else contents[0].partition(b"\n")[0] + b"\n"
    bodies = [content.removeprefix(header) for content in contents]
    bodies = [body + b"\n" if body and not body.endswith(b"\n") else body for body in bodies]
    target.write_bytes(b"".join([header, *bodies]))
    return Joined(target, 1 if header else None, [body.count(b"\n") for body in bodies])


def _parquet_schema(content: bytes) -> Hashable:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        schema = pq.read_metadata(pa.BufferReader(content)).schema
    except (pa.ArrowException, OSError):  # read alone, it is refused with the cause
        return None
    return tuple((column.path, column.physical_type, str(column.logical_type)) for column in schema)


def _join_parquet(contents: list[bytes], target: Path) -> list[int]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    files = [pq.ParquetFile(pa.BufferReader(content), pre_buffer=False) for content in contents]
    # Spark's kind of timestamp says that it is UTC, so it must stay of that kind.
    has_int96 = any(column.physical_type == "INT96" for column in files[0].schema)
    try:
        table = pa.concat_tables(file.read(use_threads=False) for file in files)
    except (pa.ArrowException, OSError) as error:
        raise ClicklensError(f"{target.name} and the files like it cannot be joined.") from error
    pq.write_table(table.combine_chunks(), target, use_deprecated_int96_timestamps=has_int96)
    return [file.metadata.num_rows for file in files]
