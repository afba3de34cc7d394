"""The settings that tuning may try, and the order in which it tries them."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

LEAST_GAIN = 0.001  # relative; a smaller gain is noise, and not worth a larger model

Point = tuple[int, ...]
"""An index into each axis of a grid."""


@dataclass(frozen=True)
class Axis:
    """The values of one setting, in rising order, and the one to try first."""

    values: Sequence[float]
    start: float
    is_whole_range: bool = False
    """No value lies beyond either end."""

    @classmethod
    def around(cls, start: float, ratio: float, steps: int) -> "Axis":
        """`steps` steps to either side, each by a factor of `ratio`, rounded to two digits."""
        values = [float(f"{start * ratio**step:.2g}") for step in range(-steps, steps + 1)]
        return cls(values, values[steps])

    def is_edge(self, value: float) -> bool:
        """Whether a better value might lie beyond this one. None lies below 0."""
        return not self.is_whole_range and value != 0 and value in (self.values[0], self.values[-1])


Grid = Mapping[str, Axis]


class HillClimb:
    """A search that moves one setting by one step, for as long as that improves the result."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self.best: Point = tuple(axis.values.index(axis.start) for axis in grid.values())
        self._values: dict[Point, float] = {}
        self._moves = list(itertools.product(range(len(grid)), (1, -1)))

    def settings(self, point: Point) -> dict[str, float]:
        axes = zip(self._grid.items(), point, strict=True)
        return {name: axis.values[place] for (name, axis), place in axes}

    def record(self, point: Point, value: float) -> None:
        """Higher is better. A move that helped is tried again first, and one that failed last."""
        moves = [move for move in self._moves if self._moved(*move) == point]
        others = [move for move in self._moves if move not in moves]
        self._values[point] = value
        to_beat = self._values[self.best]
        if value > to_beat + LEAST_GAIN * abs(to_beat):
            self.best, self._moves = point, moves + others
        else:
            self._moves = others + moves

    def neighbours(self) -> list[Point]:
        """The untried points within a step of the best. With none left, the search is done."""
        points = (self.best, *itertools.starmap(self._moved, self._moves))
        return [point for point in points if point is not None and point not in self._values]

    def untried(self) -> Iterator[Point]:
        """The neighbours, and then the rest of the grid from the nearest point on."""
        yield from self.neighbours()
        points = itertools.product(*(range(len(axis.values)) for axis in self._grid.values()))
        yield from sorted((p for p in points if p not in self._values), key=self._distance)

    def edges(self) -> list[str]:
        """The settings whose best value is at an end of their axis."""
        best = self.settings(self.best)
        return [name for name, axis in self._grid.items() if axis.is_edge(best[name])]

    def _moved(self, at: int, step: int) -> Point | None:
        place, axis = self.best[at] + step, list(self._grid.values())[at]
        is_inside = 0 <= place < len(axis.values)
        return (*self.best[:at], place, *self.best[at + 1 :]) if is_inside else None

    def _distance(self, point: Point) -> int:
        return sum((a - b) ** 2 for a, b in zip(point, self.best, strict=True))
