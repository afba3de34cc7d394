"""Why a whole file is not read, and the limits past which none is."""

from clicklens.errors import ClicklensError

MAX_ROW_BYTES = 8_000_000
MAX_COLUMNS = 10_000
MAX_JSON_DEPTH = 64
MAX_SHEET_CELLS = 50_000_000
# A compressed file may grow this many times, or to this size, whichever is more.
MAX_EXPANSION = 500
ALWAYS_UNPACKED_BYTES = 100_000_000


class Refusal(ClicklensError):
    """The cause and the remedy. Whoever opened the file puts its name in front."""


class StillWritten(ClicklensError):
    """The file changed while it was read."""


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise Refusal(
            f"it has {count:,} columns, and the limit is {MAX_COLUMNS:,}. Export fewer columns."
        )


def row_too_long(line: int) -> Refusal:
    return Refusal(
        f"line {line:,} is longer than the limit of {MAX_ROW_BYTES // 10**6} MB a row. "
        "Shorten it, or check that the file has line ends."
    )
