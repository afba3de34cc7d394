"""Our flavour of a Prefect task."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

P = ParamSpec("P")
R = TypeVar("R")


def step(function: Callable[P, R]) -> Task[P, R]:
    """A task that Prefect neither caches nor persists: artifact versions are the cache."""
    name = function.__name__.replace("_", " ")
    return Task(function, name=name, cache_policy=NO_CACHE, persist_result=False)
