"""The SQL, one relation to a file."""

from functools import cache
from importlib.resources import files


@cache
def query(name: str) -> str:
    """The text of `NAME.sql`; a name may start with a folder, as in `ctr/funnel`."""
    return files("clicklens.sql").joinpath(f"{name}.sql").read_text(encoding="utf-8")
