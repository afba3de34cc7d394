import pytest

from clicklens.errors import UsageError
from clicklens.settings.loading import load_settings

CLEAN = "# Größe\nwindow_days: 10\nfilter:\n  min_views: 7\ncolumns:\n  state: NO\n"


@pytest.fixture
def load(tmp_path):
    def load(content, *assignments):
        path = tmp_path / "ours.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_settings(config=path, assignments=assignments)

    return load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "---\n" + CLEAN.replace(": ", ":\xa0"),
        CLEAN.replace("10", "010").replace("7", "'7'  # seven"),
        CLEAN.replace(": ", ":\t").replace("7", "7 \t# seven"),
        CLEAN + "rejects:\n  # max_share: 0.5\n",
        "window_days: 10\nfilter.min_views: 7\ncolumns: {state: NO}",
    ],
)
def test_a_file_as_people_write_it(load, content):
    settings = load(content)
    assert (settings.window_days, settings.filter.min_views, settings.columns.state) == (
        10,
        7,
        "NO",
    )
    assert settings.filter.min_clicks == load_settings().filter.min_clicks


@pytest.mark.parametrize("content", ["", "\ufeff", "# nothing\n\n", "---\n"])
def test_an_empty_file_changes_nothing(load, content):
    assert load(content) == load_settings()


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("seed: 1\nwindow_days: 3\nseed: 2\n", 3, "already set on line 1"),
        ("filter:\n  min_views: 1\nfilter.min_views: 2\n", 3, "already set on line 2"),
        ("filter:\n\tmin_views: 1\n", 2, "tab"),
        ("seed: 1\nfilter:\n  min_veiws: 1\n", 3, "Did you mean filter.min_views?"),
        ("seed: 1\nmin_views: 1\n", 2, "Did you mean filter.min_views?"),
        ("seed: 1\nwindow_days: soon\n", 2, "valid integer"),
        ("seed: 1\ntimezone:\n", 2, "has no value"),
        ("seed: 1\nfilter: 5\n", 2, "is a section"),
        ("seed: 1\nwindow_days:3\nthreads: 1\n", 2, "`key: value`"),
        ("seed = 1\n", 1, "`key: value`"),
        ("- seed: 1\n", 1, "`key: value`"),
        ("seed: 1\ndate_format: %d/%m/%Y\n", 2, "quotes"),
        ("seed: 1\ndate_format: '%d/%m'\n", 2, "a day, a month and a year"),
        ("seed: 1\nencoding: ansii\n", 2, "not an encoding"),
        ('seed: 1\ntimezone: "UTC\nthreads: 1\n', 2, "end of stream"),
        ("columns:\n  title: Größe\n".encode("cp1252"), 2, "UTF-8"),
        ("seed: 1\ncrawlers: &a [*a]\n", 2, "nested"),
    ],
)
def test_an_error_gives_the_file_and_the_line(load, content, line, cause):
    with pytest.raises(UsageError) as caught:
        load(content)
    assert f"ours.yaml, line {line}:" in str(caught.value) and cause in str(caught.value)


def test_later_layers_win(tmp_path):
    (tmp_path / "a.yaml").write_text("seed: 1\nwindow_days: 1\nthreads: 1\n")
    (tmp_path / "b.yaml").write_text("seed: 2\nwindow_days: 2\n")
    settings = load_settings(
        tmp_path / "a.yaml", config=tmp_path / "b.yaml", assignments=["seed=3"]
    )
    assert (settings.threads, settings.window_days, settings.seed) == (1, 2, 3)
    assert load_settings(tmp_path / "absent.yaml") == load_settings()


@pytest.mark.parametrize(
    "header", ["Job #", "Job: id", "007", "2024", "2024_01", "0x1F", "no", "Größe", "%"]
)
def test_an_assigned_text_stays_as_typed(header):
    assert load_settings(assignments=[f"columns.job_id={header}"]).columns.job_id == header


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"assignments": ["seed"]}, "key=value"),
        ({"assignments": ["windowdays=3"]}, r"Did you mean window_days\?"),
        ({"assignments": ["filtr.min_views=3"]}, r"Did you mean filter\.min_views\?"),
        ({"preset": "modern"}, "classic"),
    ],
)
def test_wrong_usage(options, cause):
    with pytest.raises(UsageError, match=cause):
        load_settings(**options)


def test_a_setting_in_a_section_counts_as_chosen_even_at_its_default(make_context):
    context = make_context("filter.min_views=5")
    context.workspace.root.mkdir(exist_ok=True)
    context.workspace.settings_file.write_text("cv:\nwindow_days: 9\nsearch: {min_clicks: 9}")
    assert all(map(context.is_chosen, ["filter.min_views", "window_days", "search.min_clicks"]))
    assert not any(map(context.is_chosen, ["filter.min_clicks", "cv.repeats", "seed"]))


def test_a_missing_config_file_is_an_error(tmp_path):
    with pytest.raises(UsageError, match=r"absent\.yaml"):
        load_settings(config=tmp_path / "absent.yaml")
