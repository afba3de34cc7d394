"""Seeded properties: any table in any dialect reads back the same, and damage loses no row."""

import csv
import datetime as dt
import gzip
import io
import json
import unicodedata

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

# The tables are small as they are, and shrinking one would take minutes.
quick = settings(
    max_examples=30, derandomize=True, deadline=None, database=None, phases=[Phase.generate]
)
thorough = settings(quick, max_examples=400)

awkward = st.text("ab7 ,;|\t\n\"'\\:éЖ看€<=", min_size=1, max_size=12)
texts = awkward.map(lambda text: unicodedata.normalize("NFC", text).strip() or None)
jobs = st.lists(
    st.fixed_dictionaries(
        {
            "job_id": st.from_regex(r"[0-9a-e]{1,20}", fullmatch=True),
            "title": texts.filter(bool),
            "description": st.none() | texts,
            "posted_at": st.none() | st.dates(dt.date(1990, 1, 1), dt.date(2060, 1, 1)),
            "bid": st.none() | st.integers(0, 10**6).map(lambda cents: cents / 100),
        }
    ),
    min_size=1,
    max_size=8,
)


def as_csv(draw, rows):
    separator = draw(st.sampled_from(",;\t|"))
    dates = draw(st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%Y%m%d"]))
    marks = draw(st.sampled_from([{}, str.maketrans(",.", ".,")]))
    spell = {dt.date: lambda day: f"{day:{dates}}", float: lambda x: f"{x:,.2f}".translate(marks)}
    buffer = io.StringIO()
    writer = csv.writer(
        buffer,
        delimiter=separator,
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    if draw(st.booleans()):
        writer.writerows([["Open jobs", "", "", "", ""], []])
    writer.writerow(map(draw(st.sampled_from([str, str.upper])), rows[0]))
    gap = draw(st.sampled_from([[], [[]]]))
    for row in rows:
        writer.writerows([[spell.get(type(v), lambda same: same)(v) for v in row.values()], *gap])
    return buffer.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))


def as_json(draw, rows):
    options = {"default": str, "ensure_ascii": draw(st.booleans())}
    if draw(st.booleans()):
        return "\n".join(json.dumps(row, **options) for row in rows).encode()
    return json.dumps(rows, indent=draw(st.sampled_from([None, 2])), **options).encode()


def as_parquet(draw, rows):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), buffer)
    return buffer.getvalue()


def as_xlsx(draw, rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for values in [rows[0].keys(), *(row.values() for row in rows)]:
        book.active.append(list(values))
    for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(buffer)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def reads_back(read_file, folder, data):
    order = data.draw(st.permutations(["job_id", "title", "description", "posted_at", "bid"]))
    rows = [{name: row[name] for name in order} for row in data.draw(jobs)]
    write = data.draw(st.sampled_from([as_csv, as_csv, as_csv, as_json, as_parquet, as_xlsx]))
    pack = data.draw(st.sampled_from([bytes, gzip.compress, lambda b: pa.compress(b, "zstd")]))
    (folder / "table").write_bytes(pack(write(data.draw, rows)))
    result = read_file(folder / "table")
    assert [{name: row[name] for name in order} for row in result.rows] == rows
    assert result.report.read == len(rows)


DAMAGE = [
    lambda line, at: line[:at],
    lambda line, at: line[:at] + '"' + line[at:],
    lambda line, at: line[:at] + "," + line[at:],
    lambda line, at: line[:at] + "?" + line[at:],
    lambda line, at: line.replace(",", ',"', 1 + at % 2),
    lambda line, at: line + '"',
]


def survives_damage(read_file, folder, data):
    lines = [f"2026-03-01T10:00:{n:02}Z,j{n},v{n},{1 + n % 5},cook" for n in range(30)]
    harm = st.tuples(st.sampled_from(DAMAGE), st.integers(1, 34))
    harmed = data.draw(st.dictionaries(st.integers(0, 29), harm, max_size=4))
    for row, (damage, at) in harmed.items():
        lines[row] = damage(lines[row], at)
    (folder / "views.csv").write_text(
        "timestamp,job_id,view_id,position,query\n" + "\n".join(lines)
    )
    result = read_file(folder / "views.csv")
    assert sorted(result["line"] + result.rejected_lines) == list(range(2, 32))
    loaded = dict(zip(result["line"], result["view_id"], strict=True))
    assert all(loaded.get(n + 2) == f"v{n}" for n in range(30) if n not in harmed)


@pytest.mark.parametrize("check", [reads_back, survives_damage])
@quick
@given(data=st.data())
def test_property(read_file, folder, check, data):
    check(read_file, folder, data)


@pytest.mark.slow
@pytest.mark.parametrize("check", [reads_back, survives_damage])
@thorough
@given(data=st.data())
def test_property_thoroughly(read_file, folder, check, data):
    check(read_file, folder, data)
