"""The interface that evaluation and recommendation need: a score for each user and item."""

from abc import ABC, abstractmethod

from clicklens.recsys.matrix import Floats, Integers


class Scorer(ABC):
    """Only `scores` is required. The other two methods avoid scoring all of a large catalogue."""

    @abstractmethod
    def scores(self, users: Integers) -> Floats:
        """A new array of finite scores, a row per given user and a column per item."""

    def top_candidates(self, users: Integers, length: int) -> Integers | None:
        """Items that include each user's best `length`, with all ties. None stands for all."""
        return None

    def scores_of(self, users: Integers, items: Integers) -> Floats:
        """Some columns of `scores`."""
        return self.scores(users)[:, items]
