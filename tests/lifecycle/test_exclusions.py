"""Which days a real warehouse keeps out, and what lets them back in."""

from datetime import date

import pytest

from clicklens.lifecycle.days.exclusions import exclusions
from clicklens.warehouse import Warehouse


def excluded_days(context, day=None):
    return set(exclusions(Warehouse.open(context), day))


def march(day):
    return date(2026, 3, day)


def load(board, clicks, name="counts.csv", first=1):
    board.drop(name, *(f"{march(day)},a,10000,{n}" for day, n in enumerate(clicks, first)))
    board.ingest()
    return board


def test_a_broken_day_is_out_without_any_run_until_it_is_restated(board):
    load(board, [200, 200, 3, 200])
    assert exclusions(board.warehouse) == {
        march(3): "its tracking looks broken (3 clicks on 10,000 views, where 200 are usual)"
    }
    assert excluded_days(load(board, [190], first=3).context) == set()


def test_a_release_lets_in_that_day_alone(board):
    load(board, [200, 200, 3, 200, 3])
    board.command("models", "release", "--day", march(3))
    assert excluded_days(board.context) == {march(5)}
    assert excluded_days(board.context, march(3)) == set()
    refusal = board.command("models", "release", "--day", march(2), status=1)
    assert "No tracking alert" in refusal.output


def test_named_days_are_out_from_their_day_on(make_board):
    board = load(make_board("exclude_days=[2026-03-02]"), [200, 200, 200])
    assert exclusions(board.warehouse) == {march(2): "exclude_days names it"}
    assert excluded_days(board.context, march(1)) == set()


def test_views_without_their_clicks_file_are_out_until_it_comes(board):
    board.drop("views-2026-03-01.csv", "@1T10:00:00,a,v1")
    board.ingest()
    assert exclusions(board.warehouse) == {march(1): "its clicks are missing"}
    board.drop("clicks-2026-03-01.csv")
    board.ingest()
    assert exclusions(board.warehouse) == {}


@pytest.mark.system
def test_later_rows_never_change_what_a_run_keeps_out(make_board):
    clicks = [3, *[200] * 10, 3, 200, *[20] * 7]
    whole, nightly = load(make_board(name="whole"), clicks), make_board(name="nightly")
    seen = []
    for day, count in enumerate(clicks, 1):
        then = exclusions(load(nightly, [count], f"counts_{day}.csv", day).warehouse)
        assert exclusions(whole.warehouse, march(day)) == then
        recent = {each: why for each, why in then.items() if each.day > day - 3}
        assert exclusions(whole.warehouse, march(day), window_days=3) == recent
        seen.append({each.day for each in then})
    assert seen[:2] == [set(), {1}]
    assert seen[13] == {1, 12, 14}
    assert not seen[-1] & set(range(14, 21))


def test_clicks_stamped_the_next_day_count_only_from_then(board):
    for day, clicked_on in ((1, 1), (2, 2), (3, 4)):
        views = [f"@{day}T23:00:00,a,v{day}-{n}" for n in range(300)]
        board.drop(f"views-{march(day)}.csv", *views)
        clicks = [f"@{clicked_on}T23:30:00,a,v{day}-{n}" for n in range(100)]
        board.drop(f"clicks-{march(day)}.csv", *clicks)
    board.drop("clicks-2026-03-03-few.csv", "@3T23:30:00,a,v3-299")
    board.ingest()
    assert excluded_days(board.context, march(3)) == {march(3)}
    assert excluded_days(board.context, march(4)) == set()
