"""Tables for the terminal, with one line for each cell."""

from collections.abc import Collection, Iterable

from rich.table import Column, Table

AT_THE_TOP = "Click rates and chances are those of an ad at the top position."


def one_line(text: str) -> str:
    return " ".join(text.splitlines())


def plain_table(
    header: Iterable[str], rows: Iterable[Iterable[object]], numbers: Collection[str] = ()
) -> Table:
    """A table without rules. The columns named in `numbers` are aligned to the right."""
    columns = (
        Column(one_line(name), justify="right" if name in numbers else "left", overflow="fold")
        for name in header
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*("" if cell is None else one_line(str(cell)) for cell in row))
    return table
