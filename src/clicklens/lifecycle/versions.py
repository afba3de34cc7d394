"""The code version of each step of the daily flow, by the kind of artifact that it makes.

Raise one when its step's result changes. Runs then make that artifact and all that follow from it
again, and a backfill no longer skips its days.
"""

from collections.abc import Mapping
from typing import Any

from clicklens.ctr.text import tokeniser
from clicklens.store.artifacts import Artifact, Recipe

_LEARNING = 8  # of features, losses and the choice of penalties

CODE_VERSIONS = {
    "snapshot": 1,
    "filtered": 2,
    "tokens": tokeniser.VERSION,
    "features": 4,
    "monitoring": 11,
    "round": _LEARNING,
    "cv": 3,
    "ad-fit": _LEARNING,
    "search": 10,
    "model": _LEARNING,
    "scores": 1,
    "ranker": 8,
    "report": 9,
}


def recipe_of(
    kind: str,
    inputs: Mapping[str, Artifact | str],
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
) -> Recipe:
    return Recipe(kind, CODE_VERSIONS[kind], inputs, settings or {}, seed)
