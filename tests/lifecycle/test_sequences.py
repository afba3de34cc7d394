"""Runs, trials, promotions, rollbacks and kills in any order end with the live model's scores.

Every change of a workspace ends in a rename or a removal, so a kill is modelled by letting only so
many of those through. test_kills.py uses real signals.
"""

import random
from contextlib import suppress

import pyarrow.parquet as pq
import pytest

from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.publishing import by_hand
from clicklens.lifecycle.publishing.rankers import model_version
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.stored import load_ad_model, load_window
from clicklens.tasks.ctr.prepare import prepare_window
from tests.store.mortal import killed_after

pytestmark = pytest.mark.system

NEXT_COMMANDS = [["ingest"], ["models", "publish"]]


def take_a_step(board, choose):
    context = board.context()
    day, seed = choose.randint(2, 6), f"seed={choose.randrange(2)}"
    match choose.choice(
        ["run", "run", "refused run", "trial", "promote", "rollback", "rollback", "release"]
    ):
        case "run":
            board.run(seed, day=day)
        case "refused run":
            board.run(seed, "gate.min_gain=0.99", day=day)
        case "trial":
            board.run(seed, "window_days=1", day=day, no_promote=True)
        case "promote":
            by_hand.promote(context, choose.choice(context.artifacts.of_kind("model")).version)
        case "rollback":
            with suppress(ClicklensError):  # the first model is live
                by_hand.roll_back(context)
        case "release":
            by_hand.release(context)


def check_scores(board):
    """The published rates, computed anew from the live model and a real run's window."""
    context, (version, day) = board.context(), board.published()
    assert version == board.live()
    ranker = context.artifacts.get("ranker", read_state(board.workspace).published.ranker)
    assert model_version(ranker) == version
    window = load_window(context, prepare_window(context, WindowBounds(board.day(day), 7)).features)
    expected = load_ad_model(context.artifacts.get("model", version)).predict(window.jobs)
    published = pq.read_table(board.workspace.latest_scores)
    assert published["ctr"].to_numpy() == pytest.approx(expected[window.is_active])
    assert published["views"].to_pylist() == window.record.views[window.is_active].tolist()


@pytest.mark.parametrize(
    ("seed", "steps"),
    [(0, 15), *(pytest.param(seed, 30, marks=pytest.mark.slow) for seed in range(1, 4))],
)
def test_the_next_writer_leaves_the_live_models_scores_published(running_board, seed, steps):
    board, choose = running_board.deliver(4, 5, 6), random.Random(seed)
    board.command("ingest")
    days, torn = [3], 0
    for _ in range(steps):
        # Never, at any point, or at the worst one: just after the record has changed.
        point = choose.choice([(-1,), (choose.randrange(25),), (1, "registry.json")])
        with killed_after(*point):
            take_a_step(board, choose)
        torn += board.published()[0] != board.live()
        assert board.state().published.model == board.live()
        if choose.random() < 0.7:
            board.command(*choose.choice(NEXT_COMMANDS))
            check_scores(board)
            days.append(board.published()[1])
    assert torn, "no kill fell between the record and the scores"
    assert days == sorted(days)
    assert board.command("artifacts", "verify")["damage"] == []
