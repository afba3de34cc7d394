"""Every format, encoding and wrapping gives what the clean CSV gives."""

import bz2
import codecs
import datetime as dt
import gzip
import io
import json
import lzma
import os
import zipfile

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clicklens.errors import ClicklensError
from clicklens.reading import logs, read_log
from clicklens.settings.loading import load_settings

CLEAN = """\
date,job_id,views,clicks,query
2026-03-01,007,1234,12,café au lait
2026-03-02,7,50,0,Bürokauffrau
2026-03-14,12e3,9,1,
"""
HEADER = ["date", "job_id", "views", "clicks", "query"]
ROWS = [
    [dt.date(2026, 3, 1), "007", 1234, 12, "café au lait"],
    [dt.date(2026, 3, 2), "7", 50, 0, "Bürokauffrau"],
    [dt.date(2026, 3, 14), "12e3", 9, 1, None],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
JSON_LINES = "".join(json.dumps(record, default=str) + "\n" for record in RECORDS)


def parquet(table):
    buffer = io.BytesIO()
    pq.write_table(table, buffer)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "space after separator": CLEAN.replace(",", ", "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows only": CLEAN.replace("\n", ",\n").replace("query,", "query"),
    "trailing separator in header only": CLEAN.replace("query", "query,"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "header case": CLEAN.replace("date,job_id,views", " Day ,Job ID,IMPRESSIONS"),
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,,\n"),
    "gz": gzip.compress(CLEAN.encode()),
    "gz in two members": gzip.compress(CLEAN[:40].encode()) + gzip.compress(CLEAN[40:].encode()),
    "zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "bz2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(**{"a/counts.csv": CLEAN, "__MACOSX/._counts.csv": "x"}),
    "json lines": JSON_LINES,
    "json lines with gaps": "\n" + JSON_LINES.replace("\n", "\r\n \r\n"),
    "json lines in gz": gzip.compress(JSON_LINES.encode()),
    "json array": json.dumps(RECORDS, default=str),
    "json array in utf-16": json.dumps(RECORDS, default=str, indent=2).encode("utf-16"),
    "json in a wrapper": json.dumps({"total": 3, "rows": RECORDS}, default=str),
    "json objects, indented": "".join(json.dumps(r, default=str, indent=1) for r in RECORDS),
    "parquet": parquet(pa.Table.from_pylist(RECORDS)),
    "xlsx": workbook(data=[HEADER, *ROWS]),
}


@pytest.mark.parametrize("variant", SAME)
def test_a_variant_reads_as_the_clean_file(read, variant):
    result = read("counts.dat", SAME[variant])
    assert [[row[name] for name in ("day", *HEADER[1:])] for row in result.rows] == ROWS
    assert result.report.read == 3


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1252", "Señor diseñador – €40"),
        ("cp1252", "Ingénieur qualité pour notre équipe à Nîmes, poste à pourvoir dès février"),
        ("cp1252", "Größe"),
        ("cp1252", "Sjuksköterska på Åland"),
        ("cp1250", "Księgowa w Łodzi"),
        ("cp1251", "Ведущий инженер по обслуживанию оборудования"),
        ("cp932", "看護師を募集しています。未経験の方も歓迎します"),
    ],
)
def test_a_legacy_encoding_is_detected_and_reported(read, encoding, title):
    result = read("jobs.csv", f'job_id,title\n1,"{title}"\n2,Driver\n'.encode(encoding))
    assert result["title"] == [title, "Driver"]
    assert encoding in result.report.notes[0]


def test_the_encoding_setting_applies_only_to_files_that_are_not_utf8(read):
    text = "job_id,title\n1,Μηχανικός\n"
    for content in (text.encode("cp1253"), text.encode()):
        assert read("jobs.csv", content, "encoding=windows-1253")["title"] == ["Μηχανικός"]


def test_an_accent_far_down_a_windows_file_is_found(read):
    text = "job_id,title\n" + "".join(f"{n},{'x' * 50}\n" for n in range(25_000)) + "z,Café\n"
    assert read("jobs.csv", text.encode("cp1252"))["title"][-1] == "Café"


def test_a_damaged_byte_in_a_utf8_file_is_never_read_in_silence(read, refusal):
    content = "job_id,title\n1,Café\n2,Bär\n".encode() + b"3,Cr\xe8me\n"
    assert "not valid UTF-8" in read("jobs.csv", content).report.notes[0]
    assert "not utf-8 text" in refusal("jobs.csv", content, "encoding=utf-8")
    far_down = ("job_id,title\n" + "1,Café\n" * 50_000).encode() + b"3,Cr\xe8me\n"
    assert "not utf-8 text" in refusal("jobs.csv", far_down)


def test_a_plain_file_is_read_whatever_its_name_says(read):
    assert read("counts.csv.gz", CLEAN)["views"] == [1234, 50, 9]


@pytest.mark.parametrize(
    "variant", ["gz", "zst", "bz2", "xz", "zip", "parquet", "xlsx", "json array"]
)
def test_a_truncated_file_is_refused(refusal, variant):
    message = refusal("counts.dat", SAME[variant][:-9])
    assert "truncated" in message or "cut off" in message


def test_a_gz_with_a_wrong_checksum_is_refused(refusal):
    assert "damaged" in refusal("counts.csv.gz", SAME["gz"][:-8] + b"\0\0\0\0" + SAME["gz"][-4:])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "no table"),
        (b"%PDF-1.7", "a PDF"),
        (b"<!DOCTYPE html><p>Sign in</p>", "a web page"),
        (bytes(range(128, 256)) * 9, "counts.csv"),
        (b"[[1, 2], [3, 4]]", "no JSON object"),
        (zipped(a="1", b="2"), "2 tables"),
    ],
    ids=range(7),
)
def test_what_is_no_table_is_refused(refusal, content, cause):
    assert cause in refusal("counts.csv", content)


@pytest.mark.parametrize("folder", ['it\'s "here"', "a b[1]*?", "day=2020-01-01", "a\\b[c]", "дом"])
@pytest.mark.parametrize("variant", ["tabs", "parquet", "json lines"])
def test_any_path_works(read, write, folder, variant):
    write("a b1xx/counts.csv", "a decoy that the pattern would match")
    assert read(f"{folder}/counts.csv", SAME[variant])["views"] == [1234, 50, 9]


def test_a_bad_json_line_costs_one_row(read):
    lines = JSON_LINES.splitlines()
    result = read(
        "counts.jsonl",
        "\n".join([lines[2][30:], lines[0] + ",", "", "[1]", lines[1], lines[2][:30]]),
    )
    assert (result["line"], result.rejected_lines) == ([2, 5], [1, 4, 6])


def test_json_keeps_long_ids_and_finds_late_and_nested_keys(read):
    first = '{"job": {"id": 12345678901234567890123, "title": "A"}}\n' * 3000
    result = read("jobs.jsonl", first + '{"job": {"id": 7.0, "title": "B"}, "bid": 1.234}')
    assert (result["job_id"][0], result["job_id"][-1]) == ("12345678901234567890123", "7")
    assert result["bid"][-2:] == [None, 1.234]


def test_json_saved_column_by_column_is_not_one_job(refusal):
    columns = {"job_id": {"0": "a", "1": "b"}, "title": {"0": "A", "1": "B"}}
    assert "no column for job_id" in refusal("jobs.json", json.dumps(columns))


def test_parquet_types_keep_their_meaning(read):
    noon = dt.datetime(2026, 3, 1, 23, 30, tzinfo=dt.UTC)
    table = pa.table(
        {
            "timestamp": pa.array([noon] * 4, pa.timestamp("ns", "Europe/Berlin")),
            "job": [{"id": id_} for id_ in (7.0, 8.0, 2.0**60, 9.0)],
            "position": [1.0, None, 2.0, 1.5],
            "view_id": [b"a", b"\xff", b"c", b"d"],
        }
    )
    result = read("views.parquet", parquet(table), "timezone=Asia/Tokyo")
    assert (result["job_id"], result["position"]) == (["7", "8", "9"], [1, None, None])
    assert (result["timestamp"], result.days) == ([noon] * 3, ["2026-03-02"] * 3)
    assert (result["view_id"], result.rejected_lines) == (["a", "FF", "d"], [3])


def test_the_sheet_with_the_table_is_read_at_its_own_row_numbers(read):
    rows = [[], [None, "Report"], *([None, *row] for row in (HEADER, *ROWS)), [None, "Total"]]
    result = read("counts.xlsx", workbook(about=[["Made in March"]], data=rows))
    assert (result["line"], result["views"]) == ([4, 5, 6], [1234, 50, 9])
    assert result.report.skipped_lines == [2, 7]
    assert "'about'" in result.report.notes[0]


def test_a_sheet_tells_the_number_1234_from_the_text(read):
    rows = [["job_id", "title", "bid"], [1, "a", 1.234], [2, "b", "1.234"], [3, "c", "2,5"]]
    result = read("jobs.xlsx", workbook(data=[*rows, [1234567890123456789, "d", 1]]))
    assert (result["job_id"], result["bid"]) == (["1", "2", "3"], [1.234, 1234, 2.5])
    assert "rounded" in result.rejects[0][1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("jobs.csv", lambda: "job_id,title\n1," + "x" * 9_000_000, "line 2 is longer"),
        ("jobs.csv", lambda: "job_id,title\n" + "1,a\n" * 99 + "2," + "x" * 9_000_000, "line 101"),
        ("jobs.jsonl", lambda: '{"a": 1}\n' + json.dumps({"a": "x" * 9_000_000}), "8 MB"),
        ("jobs.csv", lambda: "job_id,title" + ",c" * 10_000, "10,002 columns"),
        ("jobs.jsonl", lambda: '{"a": ' * 100_000 + "1" + "}" * 100_000 + "\n{}", "nested"),
        ("jobs.json", lambda: '[{"a": ' + "[" * 100_000 + "]" * 100_000 + "}]", "nested"),
        ("jobs.zst", lambda: pa.compress(b"1,a\n" * 26_000_000, "zstd", asbytes=True), "500 times"),
    ],
    ids=range(7),
)
def test_past_a_limit_a_file_is_refused(refusal, name, content, cause):
    message = refusal(name, content())
    assert cause in message and "limit" in message


def test_a_sheet_with_a_far_stray_cell_is_refused(refusal):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD100000"] = "job_id", "x"
    book.save(buffer)
    assert "stray cells" in refusal("jobs.xlsx", buffer.getvalue())


def test_a_description_of_megabytes_is_within_the_limits(read, duckdb_only):
    result = read("jobs.csv", f'job_id,title,description\n1,a,"{"word, " * 600_000}end"\n')
    assert len(result["description"][0]) == 3_600_003


@pytest.mark.parametrize("content", [CLEAN, "date,job_id,vie"], ids=["readable", "refused"])
def test_a_file_that_grows_while_it_is_read_is_left_alone(write, read_file, monkeypatch, content):
    path = write("counts.csv", content)
    kind_of_log = logs.kind_of_log

    def append_meanwhile(*arguments):
        with path.open("a") as file:
            file.write("2026-03-15,8,1,0,x\n")
        return kind_of_log(*arguments)

    monkeypatch.setattr(logs, "kind_of_log", append_meanwhile)
    with pytest.raises(ClicklensError, match="still being written"):
        read_file(path)


def test_what_is_no_file_is_named(read_file, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in (("absent.csv", "no such file"), ("", "a folder"), ("pipe", "a pipe")):
        with pytest.raises(ClicklensError, match=cause):
            read_file(tmp_path / name)


def test_lines_are_right_where_the_database_keeps_no_order(write):
    connection = duckdb.connect(config={"preserve_insertion_order": False})
    log = read_log(connection, write("counts.csv", CLEAN), load_settings())
    found = connection.execute(f"select line, job_id from {log.rows} order by line").fetchall()
    assert found == [(2, "007"), (3, "7"), (4, "12e3")]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_if_no_visible_one_will_do(read, state):
    def book(visible):
        book = openpyxl.load_workbook(io.BytesIO(workbook(old=[HEADER, *ROWS], new=visible)))
        book["old"].sheet_state, buffer = state, io.BytesIO()
        book.save(buffer)
        return buffer.getvalue()

    assert read("counts.xlsx", book([HEADER[:4], ROWS[1][:4]]))["views"] == [50]
    result = read("counts.xlsx", book([["views", "clicks"], [1293, 13]]))
    assert result["views"] == [1234, 50, 9] and "hidden sheet 'old'" in result.report.notes[0]


def test_an_error_in_a_sheet_is_reported_as_it_is_in_a_csv(read):
    rows = [["job_id", "title", "bid"], [1, 'The t="e" team', "#DIV/0!"]]
    result = read("jobs.xlsx", workbook(data=rows))
    assert (result["title"], result["bid"]) == (['The t="e" team'], [None])
    assert "bid is a spreadsheet's error" in result.report.notes[0]


def test_broken_json_is_refused_with_its_line(refusal):
    assert "line 3, column 1" in refusal("jobs.json", '[\n{"id": 1, "title": "A"}\n{"id": 2}]')
