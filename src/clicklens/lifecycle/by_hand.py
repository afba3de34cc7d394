"""What an operator may change by hand. Each function takes the lock, and says what it did."""

from datetime import date

from clicklens.context import Context
from clicklens.ctr.model.summary import ModelSummary
from clicklens.errors import ClicklensError
from clicklens.lifecycle.exclusions import suspect_days
from clicklens.lifecycle.published import mend_publication
from clicklens.lifecycle.publishing import ServedWindow, publish, standing_window
from clicklens.lifecycle.registry import Action, Registry
from clicklens.lifecycle.status import held_back_night
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse


def promote(context: Context, version: str) -> str:
    """Make a model live, whatever the gate said."""
    model = context.artifacts.get("model", version)
    with context.workspace.lock():
        mend_publication(context)
        if Registry(context.workspace).live() == version:
            return f"Model {version} is live already."
        return _make_live(context, "promoted", model, "By hand.")


def roll_back(context: Context) -> str:
    """Go back to the model that was live before, and hold it until `release`.

    Whoever repeats a rollback that was killed wants that one finished, not a second one.
    """
    registry = Registry(context.workspace)
    with context.workspace.lock():
        mend_publication(context)
        lineage = registry.lineage()
        if registry.has_unfinished_rollback():
            done = (
                f"The rollback to model {registry.live()} had been interrupted, and is now "
                "complete. To go back further, roll back again."
            )
        elif len(lineage) < 2:
            raise ClicklensError("No model was live before this one. See `clicklens models list`.")
        else:
            model = context.artifacts.get("model", str(lineage[-2].model))
            registry.mark_rollback_unfinished(len(registry.entries()) + 1)
            done = _make_live(context, "rolled back", model, f"From {lineage[-1].model}.")
        registry.mark_rollback_finished()
        return done


def publish_held_back(context: Context) -> str:
    """Let through the scores that were held back because they lose too many jobs."""
    with context.workspace.lock():
        night = held_back_night(Warehouse.open(context))
        if night is None:
            return "No scores are held back."
        model = context.artifacts.get("model", str(Registry(context.workspace).live()))
        features = context.artifacts.get("features", str(night.features))
        publish(context, model, ServedWindow.of(context, features))
        return f"The scores of {night.day} are published."


def release(context: Context, day: date | None = None) -> str:
    """End a rollback's hold or, given a day, that day's tracking alert."""
    registry = Registry(context.workspace)
    with context.workspace.lock():
        suspects = suspect_days(Warehouse.open(context))
        if day and day not in suspects:
            raise ClicklensError(f"No tracking alert keeps {day} out. See `clicklens status`.")
        if not day and not registry.is_held():
            hint = f" To release a day, add --day {max(suspects)}." if suspects else ""
            return f"No rollback is holding.{hint}"
        reason = f"{day} counts again from the next run." if day else "Runs may promote again."
        registry.record("released", None, day, reason)
        return reason


def _make_live(context: Context, action: Action, model: Artifact, reason: str) -> str:
    """The published scores follow at once: a rollback must not wait for the next night."""
    model.verify()
    day = ModelSummary.read(model).day

    def commit() -> None:
        Registry(context.workspace).record(action, model.version, day, reason)

    try:
        publish(context, model, standing_window(context, model), commit)
    except ClicklensError as error:
        raise ClicklensError(
            f"Nothing was changed, as {model} cannot score the published jobs: {error}"
        ) from None
    return f"Model {model.version} of {day} is live, and has scored the jobs anew."
