import json
from pathlib import Path

import pytest

from clicklens.reading.inspection import inspect_file
from clicklens.settings.loading import load_settings

SAMPLE = Path(__file__).parents[2] / "data" / "sample"


def test_check_says_how_a_file_is_read_and_writes_nothing(clicklens, tmp_path):
    rows = "13.03.2026 10:00;007;secret;1;Bäcker\x1b[31m\n13.03.2026 10:01;8;secret;1,5;Köchin\n"
    content = f"Export;;;;\nTime;Job ID;user_id;Rank;query\n{rows}"
    (tmp_path / "views.csv").write_bytes(content.encode("cp1252"))
    shown = clicklens("check", "views.csv", "--set", "encoding=cp1252").stdout
    facts = ["views", "cp1252", "semicolon", "line 2", "job_id = 'Job ID'", "day/month/year"]
    facts += ["2 read = 2 loaded", "007", "Bäcker", "position is not a whole number"]
    assert [fact for fact in facts if fact not in shown] == []
    assert "secret" not in shown and "\x1b" not in shown
    assert [path.name for path in tmp_path.iterdir()] == ["views.csv"]


def test_check_as_json(clicklens):
    document = json.loads(clicklens("check", SAMPLE / "new-jobs.csv", "--rows", 1, "--json").stdout)
    assert (document["kind"], document["read"], document["header_line"]) == ("jobs", 3, 1)
    assert [row["job_id"] for row in document["rows"]] == ["N001"]


def test_a_refused_file_exits_1_with_the_remedy(clicklens):
    result = clicklens("check", SAMPLE / "table.csv", "--kind", "jobs", status=1)
    assert "table.csv" in result.stderr and "columns.job_id=" in result.stderr


@pytest.mark.parametrize(
    ("name", "kind"),
    [("ratings.csv", "ratings"), ("scores.csv", "scores"), ("table.csv", "numbers")],
)
def test_the_kind_is_told_from_the_columns(tmp_path, name, kind):
    (tmp_path / "a.csv").write_bytes((SAMPLE / name).read_bytes())
    found = inspect_file(tmp_path / "a.csv", load_settings(), None, 3)
    assert (found.report.kind, len(found.rows), found.report.rejected) == (kind, 3, 0)
