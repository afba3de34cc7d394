"""The feature groups, and the one fitted object that turns jobs into a design matrix.

To add a group, write a module with a `learn` function and name it among the learners below.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Sparse, blocks, in_threads
from clicklens.ctr.data.folds import EVERY_FOLD
from clicklens.ctr.data.jobs import Jobs, plain_header
from clicklens.ctr.features import (
    appearance,
    categories,
    embeddings,
    industry_ctr,
    numbers,
    query_match,
    term_expectation,
    terms,
)
from clicklens.ctr.features.columns import job_columns
from clicklens.ctr.features.group import (
    Contributions,
    Group,
    MissingDataError,
    SparseGroup,
    TrainingJobs,
)
from clicklens.ctr.features.records import Records
from clicklens.ctr.packing import storable
from clicklens.settings import Settings

Learners = dict[str, Callable[[], Group | None]]

RATES = ("industry CTR", "term expectation")
"""The groups that are made from other jobs' clicks. Only they depend on a job's fold."""


def _record_learners(training: TrainingJobs, settings: Settings) -> Learners:
    """The groups that need views or clicks."""
    return {
        "industry CTR": partial(industry_ctr.learn, training, settings.features),
        "term expectation": partial(term_expectation.learn, training, settings.features),
        "query match": partial(query_match.learn, training, settings.features),
    }


def _wording_learners(jobs: Jobs, settings: Settings) -> Learners:
    """The groups that need the ads alone. Dense ones come first, as in the solver's columns."""
    features, mark = settings.features, settings.decimal_mark
    columns = job_columns(jobs, settings)
    # As a category, the employer would leak each job's own clicks. `Records` leaves them out.
    labels = [
        c for c in columns.categories if not (features.records and plain_header(c) == "employer")
    ]
    return {
        "title appearance": partial(appearance.learn, "title", jobs, features),
        "body appearance": partial(appearance.learn, "body", jobs, features),
        "title meaning": partial(embeddings.learn, jobs, features),
        **{column: partial(numbers.learn, column, jobs, mark) for column in columns.numbers},
        **{name: partial(terms.learn, name, jobs, features) for name in terms.GROUPS},
        **{column: partial(categories.learn, column, jobs, features) for column in labels},
        **{f"{c} words": partial(categories.learn_words, c, jobs, features) for c in labels},
    }


@storable("feature_set")
@dataclass(frozen=True)
class FeatureSet:
    groups: list[Group]
    left_out: dict[str, str]
    """The groups that the data could not support, each with the reason."""

    @classmethod
    def learn(cls, training: TrainingJobs, settings: Settings) -> "FeatureSet":
        learners = _record_learners(training, settings) | _wording_learners(training.kept, settings)
        groups, left_out = [], {}
        for name, learn in learners.items():
            try:
                groups.append(learn())
            except MissingDataError as reason:
                left_out[name] = str(reason)
        return cls([group for group in groups if group is not None], left_out)

    @property
    def records(self) -> Records | None:
        return next((group for group in self.groups if isinstance(group, Records)), None)

    def column_groups(self) -> Ints:
        """For each column, its group's place in `groups`."""
        return np.repeat(np.arange(len(self.groups)), self._widths)

    def matrices(self, jobs: Jobs, folds: Ints | None = None) -> tuple[Floats, Sparse]:
        """The dense and the sparse columns. For training jobs, pass their `folds`."""
        of_job = _unseen(jobs) if folds is None else folds
        dense_groups = [group for group in self.groups if not isinstance(group, SparseGroup)]
        sparse_groups = [group for group in self.groups if isinstance(group, SparseGroup)]
        width = sum(len(group.columns) for group in dense_groups)
        dense = np.empty((len(jobs), width), np.float32, order="F")  # as the solver reads it

        def transform(rows: slice) -> Sparse:
            block, no_columns = jobs.take(rows), dense[rows, :0]
            parts = [group.transform(block, of_job[rows]) for group in dense_groups]
            dense[rows] = np.hstack([no_columns, *parts])
            rest = [group.transform(block, of_job[rows]) for group in sparse_groups]
            # In column order, sums do not depend on the order of a text's words.
            return sparse.hstack([sparse.csr_array(no_columns), *rest], "csr").sorted_indices()

        return dense, sparse.vstack(in_threads(transform, blocks(len(jobs))), "csr")

    def logits(
        self, jobs: Jobs, coef: Floats, folds: Ints | None = None, only: Ints | None = None
    ) -> Floats:
        """`matrices(jobs)[only] @ coef`, without ever holding the whole matrix."""
        of_job = _unseen(jobs) if folds is None else folds
        weighted = self._weighted(coef)

        def score(part: slice) -> Floats:
            rows = part if only is None else only[part]
            block, total = jobs.take(rows), np.zeros((part.stop - part.start, *coef.shape[1:]))
            for group, weights in weighted:
                if isinstance(group, SparseGroup):
                    total += group.entries(block) @ weights
                else:
                    total += group.transform(block, of_job[rows]) @ weights
            return total

        return np.concatenate(in_threads(score, blocks(len(jobs if only is None else only))))

    def explain(self, jobs: Jobs, coef: Floats) -> list[Contributions]:
        return [g.explain(jobs, _unseen(jobs), weights) for g, weights in self._weighted(coef)]

    @cached_property
    def columns_read(self) -> list[str]:
        """The columns of a jobs file that the groups read, beside the id and the title."""
        names = []
        for group in self.groups:
            if isinstance(group, categories.Category):
                names.append(group.name)
            elif isinstance(group, numbers.NumberGroup):
                names += group.column.columns_read
            elif isinstance(group, categories.CategoryWords):
                names.append(group.column)
            elif isinstance(group, Records) and group.knows_employers:
                names.append("employer")
            elif group.name == "industry CTR":
                names.append("industry")
            elif group.name.startswith("body "):
                names.append("description")
        return list(dict.fromkeys(names))

    def lacking(self, jobs: Jobs) -> list[str]:
        """The columns that the model uses but that are empty for every one of these jobs."""

        def is_empty(name: str) -> bool:
            if name == "description":
                return not len(jobs.field("body").text.tokens)
            return not jobs.category(name)[1]

        return list(filter(is_empty, self.columns_read)) if len(jobs) else []

    def _weighted(self, coef: Floats) -> list[tuple[Group, Floats]]:
        """Each group with its coefficients, unless they are all zero."""
        pairs = zip(self.groups, map(coef.__getitem__, self._spans), strict=True)
        return [(group, weights) for group, weights in pairs if np.count_nonzero(weights)]

    @cached_property
    def _widths(self) -> list[int]:
        return [len(group.columns) for group in self.groups]

    @cached_property
    def _spans(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(accumulate(self._widths, initial=0))]


def _unseen(jobs: Jobs) -> Ints:
    return np.full(len(jobs), EVERY_FOLD)
