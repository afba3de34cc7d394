"""A report's tables as LaTeX, rounded as on the page. They need the package booktabs."""

from collections.abc import Iterable
from pathlib import Path

from clicklens.report.page import Page
from clicklens.report.tables import Table, slug

_ESCAPES = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "–": "--",
        "−": "$-$",
        "\n": " ",
        "\r": " ",
    }
)


def write_latex(page: Page, folder: Path) -> None:
    """Write tables/TITLE.tex beside each table's CSV."""
    for table in page.blocks():
        if isinstance(table, Table):
            path = folder / "tables" / f"{slug(table.title)}.tex"
            path.write_text(table_latex(table), encoding="utf-8")


def table_latex(table: Table) -> str:
    alignment = "".join("r" if column.format else "l" for column in table.columns)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{f'{table.title}. {table.note}'.strip().translate(_ESCAPES)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _row(column.name for column in table.columns),
        r"\midrule",
        *(_row(c.show(v) for c, v in zip(table.columns, row, strict=True)) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cell.translate(_ESCAPES) for cell in cells) + r" \\"
