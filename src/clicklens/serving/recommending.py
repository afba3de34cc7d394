"""A recommender that `clicklens recsys` fitted, ready to make lists."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from clicklens.errors import ClicklensError
from clicklens.recsys.lists import Choice
from clicklens.recsys.matrix import Floats, Integers
from clicklens.recsys.models import MODELS
from clicklens.recsys.models.base import Recommender
from clicklens.recsys.results import FitRecord, best_on_validation
from clicklens.serving.loading import context_of
from clicklens.serving.refitting import choice_of, refitted
from clicklens.store.artifacts import Artifact, ArtifactStore

Id = str | int


def load_recommender(
    workspace: str | os.PathLike[str] | None = None,
    model: str | None = None,
    version: str | None = None,
) -> FittedRecommender:
    """A model of the workspace's latest `recsys` run, or of the run with that `version`.

    Without `model`, it is the one that ranked the validation ratings best. It has learned from
    all the ratings, test ones included. That takes one more fit, the first time that it is loaded.
    """
    context = context_of(workspace)
    store = context.artifacts
    fits = _fits_of(store, store.get("comparison", version) if version else _latest(store))
    if not fits or (model is not None and model not in fits):
        raise ClicklensError(
            f"That run of recsys stored no model{f' {model!r}' if model else ''}. "
            f"It has: {', '.join(fits) or 'only models of your own'}."
        )
    records = {name: FitRecord.read(fit) for name, fit in fits.items()}
    name = model or best_on_validation(records) or next(iter(fits))
    if fits[name].manifest["code_version"] != MODELS[name].code_version:
        raise ClicklensError(f"Another version of clicklens fitted {name}. Run recsys again.")
    ratings = store.input_of(store.input_of(fits[name], "split"), "ratings")
    choice = choice_of(context, ratings)
    return FittedRecommender(name, refitted(store, name, fits[name], choice.dataset), choice)


@dataclass(frozen=True)
class FittedRecommender:
    """Each method gives a frame of `item`, `title` and `score`, the best first."""

    name: str
    _model: Recommender = field(repr=False)
    _choice: Choice = field(repr=False)

    def recommend(self, user: Id, top: int = 10) -> pd.DataFrame:
        """A known user's best items, other than those that they have rated."""
        number = self._choice.dataset.user_number(str(user))
        scores = self._model.scores(np.array([number]))[0]
        return self._best(scores, self._choice.rated.csr[number].indices, top)

    def recommend_new(
        self, items: Iterable[Id] | Mapping[Id, float], top: int = 10
    ) -> pd.DataFrame:
        """For a new user, from items that they like, or a mapping of item to rating or count."""
        if isinstance(items, Mapping | pd.Series):
            given = {str(item): value for item, value in items.items()}
            stars = self._stars(np.array(list(given.values()), float))
        else:
            given = dict.fromkeys(map(str, [items] if isinstance(items, Id) else items))
            stars = np.full(len(given), self._liking)
        if not given:
            raise ClicklensError("Name at least one item that the new user likes.")
        numbers = self._numbers(list(given))
        return self._best(self._model.scores_of_new_user(numbers, stars), numbers, top)

    def similar(self, item: Id, top: int = 10) -> pd.DataFrame:
        """The items whose scores rise most when a new user turns out to like this one."""
        number, stars = self._numbers([str(item)]), np.array([self._liking])
        rise = self._model.rise_from(number, stars)
        return self._best(rise, number, top)

    @property
    def _liking(self) -> float:
        """The stars of an item that is only said to be liked: the top rating, or a usual count."""
        known = self._choice.rated
        return float(np.median(known.stars)) if known.is_implicit else known.top

    def _stars(self, values: Floats) -> Floats:
        scale = self._choice.dataset.scale
        lowest, highest = (0, 1e300) if scale.is_implicit else (scale.lowest, scale.highest)
        if not np.all((lowest <= values) & (values <= highest)):
            wanted = "counts" if scale.is_implicit else f"ratings from {lowest:g} to {highest:g}"
            raise ClicklensError(f"The items' values must be {wanted}, as in the model's data.")
        return scale.to_stars(values)

    def _numbers(self, items: list[str]) -> Integers:
        dataset = self._choice.dataset
        numbers = dataset.item_numbers(pa.array(items))
        if numbers.min() < 0:
            examples = ", ".join(dataset.items["item"][:3].to_pylist())
            raise ClicklensError(
                f"The ratings have no item {items[numbers.argmin()]!r}. "
                f"Their ids look like {examples}."
            )
        return numbers

    def _best(self, scores: Floats, left_out: Integers, top: int) -> pd.DataFrame:
        if top < 1:
            raise ClicklensError(f"top must be at least 1, not {top}.")
        order = np.argsort(-scores, kind="stable")
        best = order[~np.isin(order, left_out) & self._choice.is_offered[order]][:top]
        frame: pd.DataFrame = self._choice.dataset.items.take(best).to_pandas()
        return frame.assign(score=scores[best].astype(float))


def _latest(store: ArtifactStore) -> Artifact:
    runs = [run for run in store.of_kind("comparison") if not run.is_pruned]
    if not runs:
        raise ClicklensError(f"{store.workspace.root} has no recommender. Run `clicklens recsys`.")
    return max(runs, key=lambda run: run.path.stat().st_mtime_ns)


def _fits_of(store: ArtifactStore, comparison: Artifact) -> dict[str, Artifact]:
    """Our own models, as fitted on the first split."""
    names = [name for name in comparison.manifest["settings"]["models"] if name in MODELS]
    return {
        name: store.input_of(store.input_of(comparison, f"{name} 1"), "model") for name in names
    }
