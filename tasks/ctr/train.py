"""From features to a model: the validation rounds, their summary, and the final fit."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.ctr.ad.training.final import fit_final
from clicklens.ctr.ad.validation.results import CrossValidation, RoundResult
from clicklens.ctr.ad.validation.rounds import validate
from clicklens.ctr.ad.validation.splits import forward_split, reshuffled_split
from clicklens.ctr.ad.validation.summary import selection_table, summarise, weight_table
from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.data.window import Window
from clicklens.ctr.features.review import ColumnReview
from clicklens.ctr.text.encoder import load_encoder
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.runs import obstacle_to_training
from clicklens.lifecycle.days.sparse import is_sparse, without_filter
from clicklens.lifecycle.days.windows import PreparedWindow, WindowBounds
from clicklens.lifecycle.gate.candidates import Candidate
from clicklens.lifecycle.steps import produce
from clicklens.lifecycle.stored import HELD_OUT_SEARCHES, SHIFTS, load_window
from clicklens.lifecycle.versions import recipe_of
from clicklens.store.artifacts import Artifact
from clicklens.tasks.ctr.prepare import prepare_window
from clicklens.tasks.ctr.search import fit_search, has_searches, sample_of_users
from clicklens.tasks.step import RunEach, one_by_one, step
from clicklens.threads import meanwhile
from clicklens.warehouse import Warehouse


def train_candidate(
    context: Context, window: PreparedWindow, run_each: RunEach = one_by_one
) -> Candidate:
    """Choose the penalties in the validation rounds, then fit both models to all the window."""
    if is_sparse(context, Funnel.read(window.filtered)):
        context = without_filter(context)
        window = prepare_window(context, window.bounds)
    repeats = [(context, window, repeat) for repeat in range(context.settings.cv.repeats)]
    is_searched = has_searches(context, window)
    with meanwhile(lambda: sample_of_users(context, window) if is_searched else None) as sample:
        rounds = run_each("Validating", run_round, repeats)
        users = sample()
    cv = summarise_rounds(context, rounds)
    ad_fit = fit_ad_model(context, window, cv, is_searched)
    search = fit_search(context, window, ad_fit, users) if is_searched else None
    model = store_model(context, window, cv, ad_fit, search)
    return Candidate(window, rounds[0], cv, model, search, context.settings)


@step
def train_ahead(context: Context, day: date) -> None:
    """A day's training as one task for another machine. The day's own run reports any error."""
    warehouse = Warehouse.open(context)
    with suppress(ClicklensError):
        window = prepare_window(context, WindowBounds.of(warehouse, day))
        if not obstacle_to_training(warehouse, window):
            train_candidate(context, window)


@step
def run_round(context: Context, prepared: PreparedWindow, repeat: int) -> Artifact:
    """One 8:1:1 round, counted from 0. The first keeps its model and held-out jobs for the gate."""

    def write(folder: Path, context: Context) -> None:
        settings, cv = context.settings, context.settings.cv
        window = load_window(context, prepared.features)
        random = np.random.default_rng([settings.seed, repeat])
        if cv.split == "time":
            split, last_day = forward_split(window, repeat, cv.repeats)
            train = _as_it_stood(
                context, prepared.bounds.until(date.fromordinal(last_day))
            ).viewed()
        else:
            split = reshuffled_split(window, cv, random, repeat)
            train = window.take(split.train)
        valid, test = window.take(split.valid), window.take(split.test)
        done = validate(train, valid, test, settings, random, repeat=repeat + 1, split=split.by)
        done.figures.write(folder)
        pq.write_table(weight_table(done.model), folder / "weights.parquet")
        if repeat == 0:
            done.model.save(folder)
            np.savez(folder / "held_out.npz", valid=split.valid, test=split.test)

    # Only a forward round's split depends on how many rounds there are.
    also = ["cv.repeats"] if context.settings.cv.split == "time" else []
    inputs = {"features": prepared.features}
    return produce(context, "round", inputs, write, also=also, repeat=repeat, **_encoder(context))


@step
def summarise_rounds(context: Context, rounds: Sequence[Artifact]) -> Artifact:
    """The KL table and the chosen penalties (cv.json), and how often each feature was selected."""

    def write(folder: Path) -> None:
        summarise([RoundResult.read(one) for one in rounds]).write(folder)
        weights = [pq.read_table(one.file("weights.parquet")) for one in rounds]
        pq.write_table(selection_table(weights), folder / "selection.parquet")

    inputs = {f"round {number}": one for number, one in enumerate(rounds, 1)}
    return context.artifacts.produce(recipe_of("cv", inputs), write)


@step
def fit_ad_model(
    context: Context, prepared: PreparedWindow, cv: Artifact, is_searched: bool
) -> Artifact:
    """The ad model of all jobs, with summary.json and weights.parquet for people to read."""

    def write(folder: Path, context: Context) -> None:
        settings, bounds = context.settings, prepared.bounds
        chosen, window = CrossValidation.read(cv), load_window(context, prepared.features)
        model, shifts = fit_final(
            window, chosen.penalties, chosen.strength, settings, has_searches=is_searched
        )
        model.save(folder)
        np.save(folder / SHIFTS, shifts)
        review = ColumnReview.of(window, model.features, settings.features)
        ModelSummary.of(model, review, bounds.day, bounds.window_days).write(folder)
        selection = pq.read_table(cv.file("selection.parquet"))
        weights = weight_table(model)
        selected = selection["selected"].take(pc.index_in(weights["feature"], selection["feature"]))
        pq.write_table(
            weights.append_column("selected", selected.fill_null(0)), folder / "weights.parquet"
        )

    inputs = {"features": prepared.features, "cv": cv}
    return produce(context, "ad-fit", inputs, write, is_searched=is_searched, **_encoder(context))


@step
def store_model(
    context: Context, window: PreparedWindow, cv: Artifact, *fits: Artifact | None
) -> Artifact:
    """The ad model and the search model under one version. Unlike the fits, it is never pruned."""
    made = {fit.kind: fit for fit in fits if fit}

    def write(folder: Path) -> None:
        for fit in made.values():
            for name in fit.manifest["files"].keys() - {SHIFTS, HELD_OUT_SEARCHES}:
                shutil.copyfile(fit.file(name), folder / name)

    inputs, fitted = {"features": window.features, "cv": cv, **made}, made["ad-fit"].manifest
    recipe = recipe_of("model", inputs, fitted["settings"], fitted["seed"])
    return context.artifacts.produce(recipe, write)


def _encoder(context: Context) -> dict[str, Any]:
    """The settings name the encoder, but a model depends on what its files hold."""
    embeddings = context.settings.features.embeddings
    return {"encoder": load_encoder(embeddings.model).fingerprint} if embeddings.enabled else {}


def _as_it_stood(context: Context, bounds: WindowBounds) -> Window:
    """A window that ends earlier, so that a forward round learns nothing of its test days."""
    past = prepare_window(context, bounds)
    if not Funnel.read(past.filtered).jobs_kept:
        raise ClicklensError(
            f"cv.split=time: no job had passed the filter by {bounds.day}. "
            "Load more days, or set cv.split=ad."
        )
    return load_window(context, past.features)
