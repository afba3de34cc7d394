"""An ad's text as a short vector, by latent semantic analysis: alike ads get a high cosine."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Sparse, blocks, in_threads, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import storable
from clicklens.ctr.text.words import Vocabulary

TOPICS = 48
_FIELDS = ("title", "body")
_SAMPLE_JOBS, _MOST_WORDS, _POWER_STEPS = 5_000, 4_000, 3


@storable("topics")
@dataclass(frozen=True)
class Topics:
    words: list[Vocabulary]
    idf: list[Floats]
    """Both have an entry for the title and one for the body."""
    basis: Floats
    """The words of both fields x topics."""
    centre: Floats

    @classmethod
    def learn(cls, jobs: Jobs, random: np.random.Generator) -> "Topics":
        """The leading principal components of a sample's tf-idf, by subspace iteration."""
        sample = jobs.take(np.arange(0, len(jobs), 1 + len(jobs) // _SAMPLE_JOBS))
        texts = [sample.field(name).text for name in _FIELDS]
        words = [Vocabulary(text.commonest(_MOST_WORDS, least_rows=2)) for text in texts]
        idf = [
            np.log(len(sample) / np.bincount(text.counts(known).indices, minlength=len(known)))
            for text, known in zip(texts, words, strict=True)
        ]
        matrix = _tfidf(sample, words, idf)
        mean, basis = matrix.mean(axis=0), random.standard_normal((matrix.shape[1], TOPICS))
        for _ in range(_POWER_STEPS):
            basis = np.linalg.qr(matrix.T @ (matrix @ basis - mean @ basis))[0]
        return cls(words, idf, basis.astype(np.float32), mean @ basis)

    def of(self, jobs: Jobs) -> Floats:
        """Jobs x topics. A row has the length 1, or 0 if the job has no known word."""

        def project(rows: slice) -> Floats:
            matrix = _tfidf(jobs.take(rows), self.words, self.idf)
            vectors = (matrix @ self.basis - self.centre) * (matrix.sum(axis=1) > 0)[:, None]
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            return ratio(vectors, lengths).astype(np.float32)

        return np.concatenate(in_threads(project, blocks(len(jobs))))


def _tfidf(jobs: Jobs, words: list[Vocabulary], idf: list[Floats]) -> Sparse:
    """The title's words, then the body's. Each field has unit length."""
    by_field = []
    for name, known, weights in zip(_FIELDS, words, idf, strict=True):
        matrix = jobs.field(name).text.counts(known).sorted_indices()
        matrix.data = weights[matrix.indices].astype(np.float32)
        lengths = np.sqrt(matrix.power(2).sum(axis=1))
        matrix.data *= np.repeat(ratio(1, lengths), np.diff(matrix.indptr))
        by_field.append(matrix)
    return sparse.hstack(by_field, "csr")
