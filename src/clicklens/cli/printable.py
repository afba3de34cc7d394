"""Text and tables for the terminal, safe whatever users' files hold."""

from collections.abc import Collection, Iterable

from rich.table import Column, Table


def printable(text: str) -> str:
    """The text without its control characters, which a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def plain_table(
    header: Iterable[str], rows: Iterable[Iterable[object]], numbers: Collection[str] = ()
) -> Table:
    """A table without rules. The columns named in `numbers` are aligned to the right."""
    columns = (
        Column(printable(name), justify="right" if name in numbers else "left", overflow="fold")
        for name in header
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*("" if cell is None else printable(str(cell)) for cell in row))
    return table
