"""An ad's text as a short vector, by latent semantic analysis: alike ads get a high cosine."""

from dataclasses import dataclass
from operator import matmul

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Sparse, blocks, in_threads, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import storable
from clicklens.ctr.text.words import Vocabulary

_SAMPLE_JOBS, _MOST_WORDS, _POWER_STEPS = 5_000, 4_000, 3


@storable("topics")
@dataclass(frozen=True)
class Topics:
    fields: list[str]
    words: list[Vocabulary]
    idf: list[Floats]
    """Both have an entry for each field."""
    basis: Floats
    """The words of all the fields x topics."""
    centre: Floats

    @classmethod
    def learn(
        cls, jobs: Jobs, fields: list[str], count: int, random: np.random.Generator, *, by_idf: bool
    ) -> "Topics":
        """The leading principal components of a sample's words, by subspace iteration."""
        sample = jobs.take(np.arange(0, len(jobs), 1 + len(jobs) // _SAMPLE_JOBS))
        texts = [sample.field(name).text for name in fields]
        words = [Vocabulary(text.commonest(_MOST_WORDS, least_rows=2)) for text in texts]
        idf = [
            np.log(len(sample) / np.bincount(text.counts(known).indices, minlength=len(known)))
            for text, known in zip(texts, words, strict=True)
        ]
        idf = idf if by_idf else list(map(np.ones_like, idf))
        matrix = sparse.hstack(_tfidf(sample, fields, words, idf), "csr")
        mean, basis = matrix.mean(axis=0), random.standard_normal((matrix.shape[1], count))
        for _ in range(_POWER_STEPS):
            basis = np.linalg.qr(matrix.T @ (matrix @ basis - mean @ basis))[0]
        return cls(fields, words, idf, basis.astype(np.float32), mean @ basis)

    def of(self, jobs: Jobs, unit: int) -> Ints:
        """Jobs x topics, as bytes. A row has the length `unit`, or 0 if no word is known."""

        def project(rows: slice) -> Ints:
            fields = _tfidf(jobs.take(rows), self.fields, self.words, self.idf)
            bases = np.split(
                self.basis, np.cumsum([len(known) for known in self.words[:-1]], dtype=int)
            )
            vectors = sum(map(matmul, fields, bases)) - self.centre
            has_words = sum(matrix.sum(axis=1) for matrix in fields) > 0
            scales = ratio(has_words, np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))
            return np.rint(vectors * (unit * scales[:, None])).astype(np.int8)

        return np.concatenate(in_threads(project, blocks(len(jobs))))


def _tfidf(
    jobs: Jobs, fields: list[str], words: list[Vocabulary], idf: list[Floats]
) -> list[Sparse]:
    """A matrix for each field, whose rows have unit length."""
    by_field = []
    for name, known, weights in zip(fields, words, idf, strict=True):
        matrix = jobs.field(name).text.counts(known)
        matrix.data[:] = 1
        scales = ratio(1, np.sqrt(matrix @ (weights := weights.astype(np.float32)) ** 2))
        matrix.data = weights.take(matrix.indices)
        matrix.data *= scales.astype(np.float32).repeat(np.diff(matrix.indptr))
        by_field.append(matrix)
    return by_field
