"""Control characters in users' text reach no terminal, report or CSV file."""

import io

import pyarrow as pa
import pytest
from rich.table import Table as TerminalTable

from clicklens.printable import PlainConsole, printable
from clicklens.report.csv_export import write_csv
from clicklens.report.files import write_report
from clicklens.report.page import Callout, Page, PageSection
from clicklens.report.tables import Column, Table

CONTROLS = "\x00\x07\x08\x1b\x7f\x9b\u202e"
TEXT = f"Nurse{CONTROLS}"
SPELLED = r"Nurse\x00\x07\x08\x1b\x7f\x9b\u202e"


def has_controls(text):
    return bool(set(text) & set(CONTROLS))


@pytest.mark.parametrize("text", ["two\nlines\tand a tab", "می\u200cخواهم", "10\u00a0€ 👩\u200d⚕️"])
def test_ordinary_text_is_left_alone(text):
    assert printable(text) == text


def test_a_terminal_gets_them_spelled_out():
    table, screen = TerminalTable(TEXT), io.StringIO()
    table.add_row(TEXT)

    PlainConsole(file=screen).print(f"{TEXT}\rfine", table)

    assert screen.getvalue().count(SPELLED) == 3
    assert "\r" not in screen.getvalue()


def test_a_csv_file_keeps_different_ids_apart():
    file = io.BytesIO()
    write_csv(pa.table({TEXT: [TEXT, "a\x01", "a\x02", None]}), file)

    assert file.getvalue().decode().splitlines() == [
        SPELLED,
        f'"{SPELLED}"',
        r'"a\x01"',
        r'"a\x02"',
        "",
    ]


def test_no_file_of_a_report_holds_them(tmp_path):
    section = PageSection(TEXT, [TEXT, Table(TEXT, [Column(TEXT)], [[TEXT]], note=TEXT)])
    write_report(Page(TEXT, TEXT, [Callout(TEXT, details=[TEXT])], [], [section]), tmp_path)

    files = [path for path in tmp_path.rglob("*.*") if path.suffix != ".json"]
    assert {path.suffix for path in files} >= {".html", ".md", ".csv"}
    assert not [path.name for path in files if has_controls(path.read_text())]


def test_a_refused_files_name_and_header_are_spelled_out(board):
    board.drop("views\x1b[2J.csv", "2026-03-01 10:00:00,red", header="timestamp,col\x1bour\x07")

    for command, status in (("ingest", 1), ("status", 0)):
        shown = board.command(command, status=status).output
        assert r"views\x1b[2J.csv" in shown
        assert not has_controls(shown)
