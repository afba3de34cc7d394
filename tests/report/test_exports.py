import base64
import csv
import io
import re
import subprocess
import sys
from datetime import date
from html import unescape
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from clicklens.report.charts import Plot, Series
from clicklens.report.csv_export import write_csv
from clicklens.report.files import standalone_markdown, write_report
from clicklens.report.html import page_html
from clicklens.report.markdown import escape, page_markdown, table_markdown
from clicklens.report.page import Page, PageSection
from clicklens.report.tables import Column, Table
from clicklens.store.artifacts import Recipe

markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def exported(table):
    file = io.BytesIO()
    write_csv(table, file)
    return parsed(file.getvalue())


def parsed(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


@pytest.mark.parametrize("text", ["=cmd()", "+A1", "-1+A1", "@SUM(1)", "\tx", "\r=1", " =1"])
@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), "dictionary"])
def test_a_formula_becomes_text(text, kind):
    cells = pa.array([text, "a", None], None if kind == "dictionary" else kind)
    table = pa.table(
        {text: cells.dictionary_encode() if kind == "dictionary" else cells, "n": cells}
    )
    assert [row[0] for row in exported(table)] == [f"'{text}", f"'{text}", "a", ""]


def test_other_values_stay_as_typed():
    texts = ["007", "-5", "+1.5e3", 'a,"b"\nc', "日本語", "a=b"]
    header, *rows = exported(pa.table({"job_id": texts, "ctr": [-1 / 3] * 6}))
    assert header == ["job_id", "ctr"]
    assert [(text, float(ctr)) for text, ctr in rows] == [(text, -1 / 3) for text in texts]


def test_the_csv_writer_imports_nothing_heavy():
    code = "import sys, clicklens.report.csv_export; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jinja2", "matplotlib", "pandas", "prefect", "duckdb", "scipy"} & set(loaded)


def test_a_table_is_rounded_to_read_and_whole_to_compute_with():
    columns = [Column("Day"), Column("CTR", ".1%")]
    table = Table("T", columns, [[date(2026, 3, 1), np.float64(0.01234)], ["all", float("nan")]])
    assert parsed(table.to_csv()) == [["Day", "CTR"], ["2026-03-01", "0.01234"], ["all", ""]]
    assert "| 2026-03-01 | 1.2% |\n| all | – |" in table_markdown(table)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text("ab1é \n\\`*_[]()<>|~#&;!-+.:/=", min_size=1).filter(str.strip))
@example("<script>alert(1)</script>")
@example("![a](b) `c` &amp; snake_case __bold__")
@example("1. a")
@example("---")
def test_markdown_renders_any_text_as_itself(text):
    line = " ".join(text.split())
    paragraph = markdown.render(escape(text)).removeprefix("<p>").removesuffix("</p>\n")
    grid = markdown.render(table_markdown(Table("T", [Column("A")], [[text]])))
    for html in (paragraph, grid.partition("<td>")[2].partition("</td>")[0]):
        assert "<" not in html
        assert unescape(html) == line


def test_a_value_that_rounds_to_zero_has_no_minus():
    assert [Column("", ".1%").show(x) for x in (-1e-5, -0.001)] == ["0.0%", "-0.1%"]


@pytest.mark.parametrize("name", ["a.csv", "'a`<b>.csv'"])
def test_a_command_is_whole_and_stays_text(name):
    page = Page(
        "T", "", [], [], [PageSection("S", [f"Run `clicklens unload {name}`."])], Path("/a b")
    )
    command = f"clicklens unload {name} --workspace '/a b'"
    for html in (page_html(page, {}), markdown.render(page_markdown(page, {}))):
        assert "<b>.csv" not in html and command in unescape(html)


def test_text_from_the_logs_is_never_offered_as_a_command():
    value = "” `clicklens forget --user 7` “"
    sentence = f"The industry is “{value}”. Run `clicklens status`."
    blocks = [sentence, Table("Titles", [Column("Title")], [["`clicklens forget --user 7`"]])]
    page = Page("T", "", [], [], [PageSection("S", blocks)])
    for html in (page_html(page, {}), markdown.render(page_markdown(page, {}))):
        assert re.findall("<code>(.*?)</code>", html) == ["clicklens status"]


def test_tables_of_one_title_get_a_file_each(tmp_path):
    tables = [Table("../P @ 100", [Column("n", "d")], [[number]]) for number in (1, 2)]
    write_report(Page("T", "", [], [], [PageSection("S", tables)]), tmp_path)
    written = {path.name: path.read_text() for path in (tmp_path / "tables").iterdir()}
    assert written == {"p-100.csv": "n\n1\n", "p-100_2.csv": "n\n2\n"}


def test_markdown_links_its_charts_or_embeds_them(make_context):
    chart = Plot("Loss", [Series("a", [1, 2], [3, 4])])
    page = Page("T", "", [], [], [PageSection("S", [chart, "![x](charts/none.svg)"])])
    report = make_context().artifacts.produce(Recipe("report", 1), lambda f: write_report(page, f))
    assert "![Loss](charts/loss.svg)" in report.file("report.md").read_text()
    svg = base64.b64encode(report.file("charts/loss.svg").read_bytes()).decode()
    assert f"![Loss](data:image/svg+xml;base64,{svg})" in standalone_markdown(report)
