"""What an operator may change by hand. Each function takes the lock, and says what it did."""

from datetime import date

from clicklens.context import Context
from clicklens.ctr.model.summary import ModelSummary
from clicklens.errors import ClicklensError
from clicklens.lifecycle.exclusions import suspect_days
from clicklens.lifecycle.published import publish_scores, published_day, published_scores
from clicklens.lifecycle.registry import Action, Registry
from clicklens.lifecycle.stored import score_jobs
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse


def promote(context: Context, version: str) -> str:
    """Make a model live, whatever the gate said."""
    model = context.artifacts.get("model", version)
    with context.workspace.lock():
        if Registry(context.workspace).live() == version:
            return f"Model {version} is live already."
        return _make_live(context, "promoted", model, "By hand.")


def roll_back(context: Context) -> str:
    """Go back to the model that was live before, and hold it until `release`."""
    with context.workspace.lock():
        lineage = Registry(context.workspace).lineage()
        if len(lineage) < 2:
            raise ClicklensError("No model was live before this one. See `clicklens models list`.")
        model = context.artifacts.get("model", str(lineage[-2].model))
        return _make_live(context, "rolled back", model, f"From {lineage[-1].model}.")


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
    model_day = ModelSummary.read(model).day
    day = published_day(context) or model_day
    Registry(context.workspace).record(action, model.version, model_day, reason)
    try:
        features = context.artifacts.input_of(published_scores(context) or model, "features")
        scores = score_jobs(context, model, features, day)
    except ClicklensError as error:
        raise ClicklensError(
            f"Model {model.version} is live, but its scores are not published until the next "
            f"run: {error}"
        ) from None
    publish_scores(context, scores, day)
    return f"Model {model.version} of {model_day} is live, and has scored the jobs anew."
