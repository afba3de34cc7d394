"""Whether the events that two files share could be coincidence.

Logs without ids, with times in whole seconds, have rows that are equal although their events are
not. A file shows how common that is: by how many rows it has for its time, and by how often its own
rows equal one another.
"""

from math import sqrt
from typing import NamedTuple

from clicklens.warehouse.storage.session import Session

_SPREADS = 8
"""About 4.5 standard errors, as the expected number is itself an estimate."""
_NEGLIGIBLE = 1e-4
"""With fewer matches expected, as where times have microseconds, even one is no coincidence."""
_NEARLY_ALL, _ENOUGH_ROWS = 0.9, 10


class Matches(NamedTuple):
    """The equal rows of two files, within the time that both cover."""

    pairs: int
    """Two equal rows in each file make four pairs."""
    shared: int
    rows: int
    """The number of rows of the file that has fewer."""
    rate: float
    """How many rows of the other file an unrelated event is expected to equal."""
    page_size: float
    """The different rows of one moment. They are shown together, so they match together."""

    def are_chance(self, allowance: int = 0) -> bool:
        if self.shared >= max(_NEARLY_ALL * self.rows, _ENOUGH_ROWS + allowance):
            return False
        expected = self.rows * self.rate
        one_page = self.page_size if expected > _NEGLIGIBLE else 0
        spread = _SPREADS * sqrt(self.page_size * expected)
        return self.pairs <= expected + spread + one_page + allowance


def find_matches(session: Session, tick: int) -> dict[tuple[int, int], Matches]:
    """For each pair of files in `keyed_rows` that has equal rows. `tick` is in microseconds."""
    session.set(ticks_an_hour=3_600_000_000 // tick)
    return {(one, other): Matches(*rest) for one, other, *rest in session.fetch("equal_events")}
