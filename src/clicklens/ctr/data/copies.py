"""Which ads repeat each other.

The keys are 64-bit fingerprints that are the same in every process and release, so models store
them. Case, punctuation, markup and the order of words make no difference to a text's key.
"""

import re
from decimal import Decimal

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from clicklens.ctr.arrays import Ints, Mask
from clicklens.ctr.data.jobs import Jobs, once_per_job
from clicklens.ctr.text.words import Keys, fingerprints

_ODD = np.uint64(0x9E3779B97F4A7C15)
_NUMBER = re.compile(r"(-?)0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?")
_WITH_EXPONENT = re.compile(r"-?\d+(\.\d*)?e[-+]?\d\d?")
_TRUTH = {"true": "1", "false": "0"}


def plain_value(value: str) -> str:
    """One spelling for all that pandas or Excel make of a label: 02134 is 2134.0, True is 1."""
    value = value.lower()
    if value[:1] <= "9" and _WITH_EXPONENT.fullmatch(value):
        value = format(Decimal(value), "f")
    if value[:1] <= "9" and (number := _NUMBER.fullmatch(value)):
        return "".join(number.groups(""))
    return _TRUTH.get(value, value)


@once_per_job
def employer_keys(jobs: Jobs) -> Keys:
    """0 for a job without an employer."""
    numbers, employers = jobs.category("employer")
    return np.append(fingerprints(list(map(plain_value, employers))), np.uint64(0))[numbers]


@once_per_job
def repost_keys(jobs: Jobs) -> Keys:
    """Equal for ads with the same employer (or none), title and description.

    A job without any text is never a repost: its key comes from its id.
    """
    title, body = (jobs.field(name).text.keys for name in ("title", "body"))
    keys = _joined(employer_keys(jobs), title, body)
    if (is_blank := (title == 0) & (body == 0)).any():
        return np.where(is_blank, _joined(keys, _id_keys(jobs)), keys)
    return keys


def job_keys(jobs: Jobs) -> Keys:
    """A key for each pair of employer and job id."""
    return _joined(employer_keys(jobs), _id_keys(jobs))


@once_per_job
def _id_keys(jobs: Jobs) -> Keys:
    ids = jobs.column("job_id").to_pylist()
    return fingerprints(["" if job_id is None else str(job_id) for job_id in ids])


def copy_numbers(jobs: Jobs) -> Ints:
    """A number shared by reposts, and by ads that differ only in words that no other ad has."""
    title, body = (jobs.field(name).text.shared_keys for name in ("title", "body"))
    keys = _joined(employer_keys(jobs), title, body)
    return _numbered(keys, is_alone=(title == 0) & (body == 0))


def near_copies(jobs: Jobs) -> Ints:
    """A number shared by an employer's ads that are linked by equal titles or descriptions.

    Words that only one ad uses, such as reference numbers, do not count. Such ads have
    correlated click rates, so splitting them between training and test would overstate accuracy.
    """
    employers, rows = employer_keys(jobs), np.arange(len(jobs))
    links = sparse.csr_array((len(jobs), len(jobs)))
    for name in ("title", "body"):
        text = jobs.field(name).text.shared_keys
        keys = _joined(employers, text)
        _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        first_alike = np.where(text == 0, rows, firsts[which])
        links += sparse.csr_array((np.ones(len(jobs)), (rows, first_alike)), shape=links.shape)
    numbers: Ints = connected_components(links, directed=False)[1]
    return numbers


def employer_clusters(jobs: Jobs, most: int) -> Ints:
    """A number for each employer, so that a sample can take employers whole.

    The jobs of an employer that has more than `most`, and jobs without one, are grouped by title.
    """
    employers, titles = jobs.category("employer")[0] + 1, jobs.field("title").text.shared_keys
    is_whole = (employers > 0) & (np.bincount(employers)[employers] <= most)
    keys = _joined(np.where(is_whole, np.uint64(0), titles), employers.astype(np.uint64))
    return _numbered(keys, is_alone=~is_whole & (titles == 0))


def _numbered(keys: Keys, is_alone: Mask) -> Ints:
    own = _joined(np.arange(len(keys), dtype=np.uint64), keys)
    return np.unique(np.where(is_alone, own, keys), return_inverse=True)[1]


def _joined(*parts: Keys) -> Keys:
    keys = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        keys = keys * _ODD + part
    return keys
