"""Judge files of jobs. A later one updates an earlier one, so only ties need judging."""

from collections import defaultdict
from collections.abc import Iterator

from clicklens.warehouse.overlap.pairs import Finding, Pair
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import Recency
from clicklens.warehouse.storage.session import Session


class JobJudge:
    def __init__(self, session: Session, catalog: Catalog, newcomers: set[int]) -> None:
        self._session, self._catalog, self._newcomers = session, catalog, newcomers
        self._examples: dict[tuple[int, int], list[str]] = {}

    def suspects(self) -> set[tuple[int, int]]:
        ties: dict[Recency, list[int]] = defaultdict(list)
        for order, file in self._catalog.counting():
            if file.jobs:
                ties[file.recency].append(order)
        for orders in ties.values():
            if len(orders) > 1 and self._newcomers.intersection(orders):
                parts = [part for order in orders if (part := self._catalog.files[order].jobs)]
                self._session.show("compared_jobs", "jobs", parts, numbered=True)
                self._session.show("stored_texts", "texts", self._catalog.texts)
                for one, other, *examples in self._session.fetch("disagreeing_jobs"):
                    self._examples[orders[one], orders[other]] = examples
        return set(self._examples)

    def judge(self, pair: Pair) -> Iterator[Finding]:
        if examples := self._examples.get((pair.earlier.order, pair.later.order)):
            yield pair.conflict("jobs", None, *examples)
