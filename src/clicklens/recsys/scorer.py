"""Anything that can be judged or asked for a list: it gives each user a score for each item."""

from abc import ABC, abstractmethod

from clicklens.recsys.matrix import Floats, Integers


class Scorer(ABC):
    """Only `scores` is needed. The other two spare a large catalogue most of its scoring."""

    @abstractmethod
    def scores(self, users: Integers) -> Floats:
        """A new array of finite scores, a row per given user and a column per item."""

    def contenders(self, users: Integers, length: int) -> Integers | None:
        """Items that include each user's best `length`, with all ties. None stands for all."""
        return None

    def scores_of(self, users: Integers, items: Integers) -> Floats:
        """Some columns of `scores`."""
        return self.scores(users)[:, items]
