"""Which ads repeat each other.

The keys are 64-bit fingerprints that are the same in every process and release, so models store
them. Case, punctuation, markup and the order of words make no difference to a text's key.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from clicklens.ctr.arrays import Ints
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.text.words import Keys, fingerprints

_ODD = np.uint64(0x9E3779B97F4A7C15)


def employer_keys(jobs: Jobs) -> Keys:
    """0 for a job without an employer."""
    numbers, employers = jobs.category("employer")
    keys = fingerprints([employer.lower() for employer in employers])
    return np.append(keys, np.uint64(0))[numbers]


def repost_keys(jobs: Jobs) -> Keys:
    """Equal for ads with the same employer (or none), title and description.

    A job without any text is nobody's repost: its key comes from its id.
    """
    title, body = (jobs.field(name).text.keys for name in ("title", "body"))
    keys = _joined(employer_keys(jobs), title, body)
    if len(blank := np.flatnonzero((title == 0) & (body == 0))):
        keys[blank] = job_keys(jobs.take(blank), keys[blank])
    return keys


def job_keys(jobs: Jobs, reposts: Keys) -> Keys:
    """Tells apart, by their ids, the jobs that share a key in `reposts`."""
    numbers = jobs.column("job_id").cast("string").fill_null("")
    return _joined(reposts, fingerprints(numbers.to_pylist()))


def near_copies(jobs: Jobs) -> Ints:
    """A number shared by an employer's ads that are linked by equal titles or descriptions.

    Such ads share their luck, so a model that has seen one of them is flattered by the others.
    """
    employers, rows = employer_keys(jobs), np.arange(len(jobs))
    links = sparse.csr_array((len(jobs), len(jobs)))
    for name in ("title", "body"):
        text = jobs.field(name).text.keys
        _, firsts, which = np.unique(
            _joined(employers, text), return_index=True, return_inverse=True
        )
        first_alike = np.where(text == 0, rows, firsts[which])
        links += sparse.csr_array((np.ones(len(jobs)), (rows, first_alike)), shape=links.shape)
    numbers: Ints = connected_components(links, directed=False)[1]
    return numbers


def _joined(*parts: Keys) -> Keys:
    keys = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        keys = keys * _ODD + part
    return keys
