import pyarrow as pa
import pytest

from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.terms import GROUPS, TermGroup


def jobs_of(*texts):
    return Jobs.of(pa.table({"title": texts, "description": texts}))


@pytest.mark.parametrize("name", GROUPS)
def test_terms_found_by_number_are_those_that_are_spelled_out(name):
    blank = TermGroup(name, 1.0, [], None, 0.0, 3, 5)
    terms = blank.terms_of(jobs_of("Night nurse", "nursing aide", "cook")).commonest(None)
    jobs = jobs_of("", "nurse night nurse", None, "Cook", "aide to nurses", "x " * 100 + "cook", "")
    for known in (terms, terms[1::2]):
        found = TermGroup(name, 1.0, known, None, 0.0, 3, 5).entries(jobs).matrix()
        expected = blank.terms_of(jobs).counts(known).sign()
        assert found.nnz and found.toarray().tolist() == expected.toarray().tolist()
