"""A workspace that the logs of a simulated board reach day by day."""

import itertools
import json
import shutil
from datetime import date
from unittest import mock

import numpy as np
import pyarrow.parquet as pq
from typer.testing import CliRunner

from clicklens.cli.app import app
from clicklens.context import Context
from clicklens.flows import daily
from clicklens.flows.runtime.launch import launch
from clicklens.lifecycle.days.runs import newest_day
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.stored import load_ad_model, load_search_model
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace
from clicklens.tasks.ctr.load import ingest_logs
from clicklens.tasks.step import one_by_one

_QUICK = "window_days: 7\ngate: {min_gain: -1}\nrecommendations: {max_users: 5}\n"


class Weights:
    """Equal to rounding: a freshly compiled kernel and its cached copy differ in last bits."""

    def __init__(self, values):
        self.values = values

    def __eq__(self, other):
        ours, theirs = self.values, other.values
        return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=1e-9)

    def __repr__(self):
        return f"Weights({self.values})"


class SimulatedBoard:
    """Its runs are real flow runs, so they need a Prefect server. `PlainBoard` has users."""

    SETTINGS = f"{_QUICK}cv: {{repeats: 2}}\npersonalisation: {{enabled: false}}\n"
    KINDS = ("jobs", "views", "clicks")

    def __init__(self, logs, root):
        self.logs, self.root = logs, root
        self.workspace = Workspace(root)
        self.workspace.logs.mkdir(parents=True, exist_ok=True)
        self.workspace.settings_file.write_text(self.SETTINGS)

    @staticmethod
    def day(number):
        return date(2026, 3, number)

    def deliver(self, *numbers, kinds=None):
        for number, kind in itertools.product(numbers, kinds or self.KINDS):
            shutil.copy(self.logs / f"{kind}-{self.day(number)}.csv", self.workspace.logs)
        return self

    def context(self, *assignments, preset=None):
        return Context.load(self.workspace, Overrides(preset, None, assignments))

    def run(self, *assignments, day=None, preset=None, **options):
        context = self.context(*assignments, preset=preset)
        return launch(context, "daily", day=day and self.day(day), **options)

    def backfill(self, first, last, *assignments, **options):
        days = {"start": self.day(first), "end": self.day(last)}
        return launch(self.context(*assignments), "backfill", **days, **options)

    def command(self, *arguments, status=0):
        """A command in this process, with --json."""
        words = [*map(str, arguments), "--workspace", str(self.root), "--json"]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    def night(self, number, trials=False):
        return (self.state().trials if trials else self.state().nights).get(self.day(number))

    def state(self):
        return read_state(self.workspace)

    def write(self, name, *lines):
        """Add a log file of one's own."""
        (self.workspace.logs / name).write_text("".join(f"{line}\n" for line in lines))
        return self

    def attention(self):
        """What `status` says needs a person, by kind."""
        return {one["kind"]: one["text"] for one in self.command("status")["attention"]}

    def weights(self, number):
        """Those of the ad model, and then of the search model."""
        artifact = self.night(number).artifact(self.context(), "model")
        model, search = load_ad_model(artifact), load_search_model(artifact)
        more = []
        for factor in search.factors if search else ():
            more += [factor.coef, *(effects.means for effects in factor.effects)]
        more += search.users.weights if search and search.users else []
        return Weights(np.concatenate([[model.intercept], model.coef, *more]))

    def live(self):
        return self.state().live

    def published(self):
        """The model and the day that scores/latest.parquet names."""
        rows = pq.read_table(self.workspace.latest_scores, columns=["model", "day"]).to_pylist()
        [(model, day)] = {(row["model"], row["day"].day) for row in rows}
        return model, day


class PlainBoard(SimulatedBoard):
    """Its runs call the daily flow's steps as plain functions, with no Prefect server."""

    SETTINGS = f"{_QUICK}cv: {{repeats: 1}}\n"

    def run(self, *assignments, day=None, preset=None, no_promote=False, with_report=False):
        context = self.context(*assignments, preset=preset)
        options = RunOptions(no_promote, bool(preset))
        left_out = {"show_report": lambda report: None}
        if not with_report:
            left_out["write_daily_report"] = lambda *arguments: None
        with mock.patch.multiple(daily, **left_out):
            ingest_logs(context, None, options)
            chosen = self.day(day) if day else newest_day(context, None)
            return daily.process_day(context, one_by_one, options, chosen)
