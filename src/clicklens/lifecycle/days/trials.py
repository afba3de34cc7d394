"""Trials: runs that may not promote or publish.

All that a trial shares with real runs is the warehouse, into which it loads new files.
"""

from dataclasses import asdict, dataclass, replace

from clicklens.console import warn
from clicklens.context import Context
from clicklens.errors import UsageError
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.state.storage import read_state
from clicklens.settings.loading import load_settings
from clicklens.settings.overrides import Overrides
from clicklens.settings.warehouse import WarehouseSettings
from clicklens.store.artifacts import digest


@dataclass(frozen=True)
class RunOptions:
    """The run's options that affect promotion."""

    no_promote: bool = False
    has_preset: bool = False

    def is_trial(self, state: State) -> bool:
        """A run with a preset may promote, but only to give a workspace its first model."""
        return self.no_promote or (self.has_preset and state.live is not None)


def loading_digest(context: Context) -> str:
    """A digest of the settings that decide what an ingest stores."""
    rules = context.settings.model_dump(mode="json", include=set(WarehouseSettings.model_fields))
    return digest([context.settings.reading_options(), rules])


def loading_context(context: Context, options: RunOptions) -> Context:
    """The context to load files in. A trial's overrides must not change what real runs read."""
    state = read_state(context.workspace)
    if not options.is_trial(state):
        return context
    real = [night.loading for night in state.nights_in_order() if night.loading]
    if not real or loading_digest(context) == real[-1]:
        return context
    without_preset = _under(context, replace(context.overrides, preset=None))
    files_only = _under(context, Overrides(config=context.overrides.config))
    choices = (without_preset, files_only, _under(context, Overrides()))
    chosen = next((each for each in choices if loading_digest(each) == real[-1]), None)
    if chosen is None and loading_digest(without_preset) != loading_digest(files_only):
        raise UsageError(
            "This trial would load files with other settings than the last real run did, and real "
            "runs would then read those rows. Try such settings on a copy of the workspace."
        )
    chosen = chosen or files_only  # a settings file has been edited, for real runs too
    if loading_digest(chosen) != loading_digest(context):
        warn("This trial loads files with the settings of real runs, which read those rows too.")
    return chosen


def _under(context: Context, overrides: Overrides) -> Context:
    settings = load_settings(context.workspace.settings_file, **asdict(overrides))
    return Context(context.workspace, settings, overrides)
