"""The command `models` as a flow, so that the live model can be changed from Prefect's UI."""

from datetime import date
from pathlib import Path
from typing import Literal

from clicklens.console import note
from clicklens.errors import UsageError
from clicklens.flows.runtime.parameters import load_context
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.lifecycle.publishing import by_hand
from clicklens.lifecycle.state.storage import read_state

_DECISIONS_LISTED = 20


@pipeline("models {action}")
def models(
    action: Literal["list", "rollback", "promote", "release", "publish"] = "list",
    version: str | None = None,
    day: date | None = None,
    workspace: Path | None = None,
    config: Path | None = None,
    settings: list[str] | None = None,
) -> str | None:
    """Roll back, promote a model, or end a pause. The run's Logs say what happened.

    Args:
        action: "list" shows the latest models and their versions, and changes nothing.
            "rollback" goes back to the previous live model, and pauses promotion.
            "promote" makes a model live. "release" ends the pause.
            "publish" lets through scores that were held back.
        version: For promote: the model's version.
        day: For release: let this day with a false tracking alert back into training instead.
        workspace: The workspace's folder. If empty: $CLICKLENS_WORKSPACE, else ./data.
        config: A YAML file of settings, applied over the workspace's own.
        settings: Overrides for this run, each as key=value.
    """
    if bool(version) != (action == "promote"):
        raise UsageError("The action promote needs a version, and no other action takes one.")
    if day and action != "release":
        raise UsageError("Only the action release takes a day.")
    context = load_context(workspace, None, config, settings)
    match action:
        case "list":
            for one in read_state(context.workspace).decisions[-_DECISIONS_LISTED:]:
                model = f" model {one.model} of {one.day}" if one.model else ""
                note(f"{one.at:%Y-%m-%d %H:%M} UTC: {one.action}{model}. {one.reason}")
        case "rollback":
            note(by_hand.roll_back(context))
        case "promote":
            note(by_hand.promote(context, str(version)))
        case "release":
            note(by_hand.release(context, day))
        case "publish":
            note(by_hand.publish_held_back(context))
    state = read_state(context.workspace)
    pause = " No run will replace it until the action release." * state.is_promotion_paused
    note(f"Live model: {state.live or 'none'}.{pause}")
    return state.live
