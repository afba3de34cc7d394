"""What an operator may change by hand. Each function takes the lock, and says what it did."""

from datetime import date

from clicklens.context import Context
from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.exclusions import suspect_days
from clicklens.lifecycle.publishing.commit import commit
from clicklens.lifecycle.publishing.publication import (
    bounds_of,
    held_back_night,
    make_publication,
    on_published_window,
)
from clicklens.lifecycle.publishing.rankers import ModelAndWindow
from clicklens.lifecycle.publishing.refreshed import kept_fresh
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.state.storage import read_state, write_state
from clicklens.warehouse import Warehouse


def promote(context: Context, version: str) -> str:
    """Make a model live, whatever the gate said."""
    day = ModelSummary.read(context.artifacts.get("model", version)).day
    with context.workspace.lock():
        state = read_state(context.workspace)
        if state.live == version and state.published:
            commit(context, state)  # in case a kill has left the scores file outdated
            return f"Model {version} is live already."
        decision = Decision(action="promoted", model=version, day=day, rule="by hand")
        return _change_model(context, state.with_decision(decision))


def roll_back(context: Context) -> str:
    """Go back to the model that was live before, and pause promotion until `release`.

    To repeat a rollback that was killed finishes that rollback, and goes no further back.
    """
    with context.workspace.lock():
        state = read_state(context.workspace)
        if state.is_rollback_unfinished:
            done = (
                f"The rollback to model {state.live} had been interrupted, and is now complete. "
                "To go back further, roll back again."
            )
        elif len(lineage := state.lineage()) < 2:
            raise ClicklensError("No model was live before this one. See `clicklens models list`.")
        else:
            model, day = lineage[-2].model, lineage[-2].day
            decision = Decision(action="rolled back", model=model, day=day, replaced=state.live)
            unfinished = state.with_decision(decision).having(is_rollback_unfinished=True)
            done = _change_model(context, unfinished)
        commit(context, read_state(context.workspace).having(is_rollback_unfinished=False))
        return done


def publish_held_back(context: Context) -> str:
    """Publish the scores that were held back because they lose too many jobs."""
    with context.workspace.lock():
        state = read_state(context.workspace)
        night = held_back_night(Warehouse.open(context), state)
        if night is None:
            commit(context, state)  # which replaces a lost or outdated scores file
            return "No scores are held back."
        model = context.artifacts.get("model", str(state.live))
        features = context.artifacts.get("features", str(night.features))
        inputs = ModelAndWindow(model, features, bounds_of(context, features))
        published = kept_fresh(context, make_publication(context, inputs), state.published)
        commit(context, state.having(published=published))
        return f"The scores of {night.day} are published."


def release(context: Context, day: date | None = None) -> str:
    """Resume promotion after a rollback or, given a day, let that day back into training."""
    with context.workspace.lock():
        state, suspects = read_state(context.workspace), suspect_days(Warehouse.open(context))
        if day and day not in suspects:
            raise ClicklensError(f"No tracking alert keeps {day} out. See `clicklens status`.")
        if not day and not state.is_promotion_paused:
            hint = f" To release a day, add --day {max(suspects)}." if suspects else ""
            return f"Promotion is not paused.{hint}"
        decision = Decision(action="released", day=day)
        write_state(context.workspace, state.with_decision(decision))
        return decision.reason


def _change_model(context: Context, state: State) -> str:
    """Commit a state with another live model. Its scores must not wait for the next night."""
    model = context.artifacts.get("model", str(state.live))
    model.verify()
    try:
        published = on_published_window(context, state)
    except ClicklensError as error:
        raise ClicklensError(
            f"Nothing was changed, as {model} cannot score the published jobs: {error}"
        ) from None
    commit(context, state.having(published=published))
    return f"Model {state.live} of {state.live_day} is live, and has scored the jobs anew."
