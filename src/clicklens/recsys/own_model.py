"""A user's own model, named as `module:Class`.

The class is made without arguments. `fit(ratings)` gets a SciPy CSR matrix of users x items, and
`scores(users)` gives an array with a row for each of those user numbers and a column per item.
A subclass of `Recommender` that needs no settings is taken too.
"""

import importlib
import inspect
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from clicklens.errors import ClicklensError, UsageError
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.recsys.models.base import Recommender, Training
from clicklens.recsys.results import FitRecord
from clicklens.recsys.scorer import Scorer

_one_at_a_time = threading.Lock()  # the user's code need not be safe for threads


def find_class(name: str) -> Any:
    module, _, attribute = name.partition(":")
    if not all(word.isidentifier() for word in [*module.split("."), attribute]):
        raise UsageError(f"Name your own model as module:Class, such as mine:Model, not {name!r}.")
    with _reporting_errors(name):
        found = getattr(importlib.import_module(module), attribute, None)
    if not (inspect.isclass(found) and hasattr(found, "fit") and hasattr(found, "scores")):
        raise UsageError(
            f"{module} has no class {attribute} with the methods fit(ratings) and scores(users)."
        )
    return found


@dataclass(frozen=True)
class OwnModel(Scorer):
    name: str
    fitted: Any
    item_count: int

    @classmethod
    def train(cls, name: str, ratings: RatingMatrix, seed: int) -> tuple["OwnModel", FitRecord]:
        kind, started = find_class(name), time.perf_counter()
        with _reporting_errors(name):
            if issubclass(kind, Recommender):
                fitted = kind.fit(Training(ratings, seed=seed), None).model
            else:
                fitted = kind()
                fitted.fit(ratings.csr.copy())
        return cls(name, fitted, ratings.shape[1]), FitRecord(
            family="yours",
            summary=(kind.__doc__ or "Your own model").strip().partition("\n")[0],
            predicts_stars=bool(getattr(fitted, "predicts_stars", False)),
            seconds=time.perf_counter() - started,
        )

    def scores(self, users: Integers) -> Floats:
        with _one_at_a_time, _reporting_errors(self.name):
            scores = np.array(self.fitted.scores(users.copy()), float)
        if scores.shape != (len(users), self.item_count):
            raise ClicklensError(
                f"{self.name}: scores(users) must have the shape {len(users), self.item_count}, a "
                f"row for each given user and a column for each item. It has {scores.shape}."
            )
        if not np.isfinite(scores).all():
            raise ClicklensError(
                f"{self.name}: some scores are NaN or infinite. A user or item may have no rating."
            )
        return scores


@contextmanager
def _reporting_errors(name: str) -> Iterator[None]:
    """Report an error in the user's code as theirs, with the line that raised it."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        module = name.partition(":")[0].replace(".", "/")
        own = [f" ({f.filename}, line {f.lineno})" for f in frames if module in f.filename][-1:]
        raise ClicklensError(f"{name}: {type(error).__name__}: {error}{''.join(own)}") from error
