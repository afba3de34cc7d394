"""Broken and decorated CSV: good rows load, and each other line is accounted for."""

import pytest

HEADER = "timestamp,job_id,view_id,query"


def views(count):
    return [f"2026-03-01T10:00:{n % 60:02}Z,j{n},v{n},nurse" for n in range(count)]


def text(lines, header=HEADER):
    return "\n".join([header, *lines]) + "\n"


def test_clean_files_stay_with_duckdb(read, duckdb_only):
    assert read("views.csv", text(views(3)) + "\n\n")["line"] == [2, 3, 4]
    jobs = 'Report\njob_id,title,posted\n1,"two\n\nbreaks",\n,"a, ""b""",x\n3,"c\nd",\n4,é,\n'
    result = read("jobs.csv", jobs.replace("\n", "\r\n"))
    assert (result["line"], result.rejected_lines) == ([3, 7, 9], [6])
    assert result["title"] == ["two\n\nbreaks", "c\nd", "é"]
    assert result.rejects[0][2] == ',a, "b",x'


def test_a_bad_line_shifts_no_line_number(read):
    lines = [line.replace("nurse", '"nurse, night"') for line in views(3000)]
    lines[1000], lines[2000] = "cut", lines[2000].replace(", ", "\n")
    result = read("views.csv", text(lines))
    assert (result["line"][-1], result["view_id"][-1]) == (3002, "v2999")
    assert result.rejected_lines == [1002]


def test_a_header_alone_is_a_file_without_rows(read):
    for header in (HEADER, f"{HEADER}\n"):
        assert read("clicks.csv", header).report.read == 0


def test_an_extra_field_from_row_100_on_is_refused_with_its_line(refusal):
    lines = views(1000)
    content = text(lines[:99] + [f"{line},mobile" for line in lines[99:]])
    assert "line 101: the row has more fields" in refusal("views.csv", content)


@pytest.mark.parametrize(
    "rows",
    [
        ["a,5,1"] * 3 + ["a,1,234,5"] * 6,
        ["a,1,234,5"] * 6 + ["a,5,1"] * 3,
        ["a,5,1"] * 2 + ["a,1,5,1"] * 6 + ["a,5,1"],
    ],
)
def test_numbers_split_by_unquoted_commas_are_no_new_column(read, rows):
    lines = [f"2026-03-01,{row}" for row in rows]
    result = read("counts.csv", text(lines, "date,job_id,views,clicks"))
    assert (result["views"], result.report.rejected) == ([5, 5, 5], 6)


def test_a_second_header_in_another_order_refuses_the_file(refusal):
    rows = ["2026-03-01,a,5,1", "date,job_id,clicks,views", "2026-03-01,b,1,5"]
    assert "line 3 is a second" in refusal("counts.csv", text(rows, "date,job_id,views,clicks"))
    assert "line 3 is a second" in refusal("jobs.csv", "id,title\n1,Cook\ntitle,id\nBaker,2\n")


def test_a_field_inserted_in_the_middle_is_never_taken_for_the_id(refusal):
    lines = views(200)
    shifted = [line.replace("Z,", "Z,mobile,") for line in lines[99:]]
    assert "line 101: the row has more fields" in refusal("views.csv", text(lines[:99] + shifted))


@pytest.mark.parametrize("row", ["2,Nurse, ICU,TX", "2,Nurse, ICU,", "2,Nurse"])
def test_a_lone_row_of_another_width_is_rejected(read, row):
    result = read("jobs.csv", text(["1,Cook,NY", row, "3,Baker,OH"], "job_id,title,state"))
    assert result["job_id"] == ["1", "3"]
    assert [(line, written) for line, _, written in result.rejects] == [(3, row)]


@pytest.mark.parametrize("column", range(4))
@pytest.mark.parametrize("others_are_quoted", [False, True])
def test_one_stray_quote_costs_one_row(read, column, others_are_quoted):
    lines = views(50)
    cells = lines[10].split(",")
    cells[column] = '"' + cells[column]
    if others_are_quoted:
        lines = [line.replace("nurse", '"nurse"') for line in lines]
    result = read("views.csv", text([*lines[:10], ",".join(cells), *lines[11:]]))
    assert result["view_id"] == [f"v{n}" for n in range(50) if n != 10]
    assert result.rejects[0][:2] == (12, "the row has a stray quote")


def test_two_stray_quotes_do_not_swallow_the_rows_between(read):
    lines = views(50)
    lines[10], lines[30] = lines[10].replace("nurse", '"nurse'), lines[30] + ' 27"'
    result = read("views.csv", text(lines))
    assert (result.report.loaded, result.rejected_lines) == (49, [12])


def test_quotes_of_programs_that_escape_otherwise_or_not_at_all(read):
    result = read("jobs.tsv", 'job_id\ttitle\n1\t"Senior" nurse\n2\t27" screen\n3\t"a \\"b\\" c"\n')
    assert result["title"] == ['"Senior" nurse', '27" screen', 'a "b" c']


def test_quoted_cells_may_be_aligned_with_spaces(read):
    assert read("jobs.csv", 'job_id, title\n1,   "Cook"\n22,  "Baker" \n')["title"] == [
        "Cook",
        "Baker",
    ]


@pytest.mark.parametrize("last", ["2026-03-01T10:0", '2026-03-01T10:00:00Z,j9,v9,"night nu'])
def test_a_cut_last_line_is_rejected(read, last):
    result = read("views.csv", text(views(5)) + last)
    assert (result.report.loaded, result.rejected_lines) == (5, [7])


def test_a_last_line_cut_inside_a_letter_is_refused(refusal):
    content = text(views(2)).encode() + "2026-03-01,é,v,café".encode()[:-1]
    assert "cut off" in refusal("views.csv", content)


@pytest.mark.parametrize("total", ["Total,,15,3", "Total: account,--,15,3", ",TOTAL,15,3", "Total"])
def test_titles_and_a_total_are_skipped_and_reported(read, total):
    clean = "date,job_id,views,clicks\n2026-03-01,a,10,1\n2026-03-01,b,5,2\n"
    result = read("report.csv", f'Views and clicks,,,\n"March 1, 2026",,,\n,,,\n{clean}{total}\n')
    assert result.content == read("report.csv", clean).content
    assert (result.report.read, result.report.header_line) == (2, 4)
    assert result.report.skipped_lines == [1, 2, 7]
    assert "lines 1, 2, 7" in result.report.notes[0]


def test_files_joined_end_to_end_lose_their_second_header(read):
    result = read("jobs.csv", "\ufeffjob_id,title\n1,Cook\n\ufeffjob_id,title\n2,Baker\nTotal,2\n")
    assert (result["job_id"], result.report.skipped_lines) == (["1", "2"], [3, 5])


def test_many_bad_rows_refuse_the_file_but_a_handful_never_do(read, refusal):
    bad = ["yesterday,j,v,q"]
    assert read("views.csv", text(views(2) + bad * 10)).report.rejected == 10
    assert read("views.csv", text(views(300) + bad * 11)).report.rejected == 11
    message = refusal("views.csv", text(views(100) + bad * 11))
    assert "11 of 111 rows" in message and "line 102: timestamp is not a date" in message
    assert read("views.csv", text(views(100) + bad * 11), "rejects.max_share=0.5").report.loaded
