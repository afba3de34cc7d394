import pyarrow as pa

from clicklens.ctr.data.copies import near_copies, repost_keys
from clicklens.ctr.data.jobs import Jobs

ADS = [
    ("Acme", "Night nurse", "Care for patients."),
    ("ACME", "Night Nurse!", "<p>Care for patients</p>"),
    ("Acme", "Night nurse", "Other duties."),
    ("Acme", "Porter", "Other duties."),
    ("Best", "Night nurse", "Care for patients."),
    ("Acme", "Care for patients.", "Night nurse"),
    ("Acme", None, None),
    ("Acme", None, None),
]


def jobs_of(ads):
    names = ("employer", "title", "description")
    rows = [{"job_id": str(n), **dict(zip(names, ad, strict=True))} for n, ad in enumerate(ads)]
    return Jobs.of(pa.Table.from_pylist(rows))


def first_alike(keys):
    return [keys.tolist().index(key) for key in keys.tolist()]


def test_a_repost_has_the_same_employer_and_text():
    assert first_alike(repost_keys(jobs_of(ADS))) == [0, 0, 2, 3, 4, 5, 6, 7]


def test_a_key_depends_on_nothing_but_its_ad():
    """Stored models hold these keys, so their values must never change."""
    assert repost_keys(jobs_of(ADS))[4] == repost_keys(jobs_of(ADS[4:5]))[0] == 13682281290572788040


def test_near_copies_are_linked_by_an_employers_titles_and_descriptions():
    assert first_alike(near_copies(jobs_of(ADS))) == [0, 0, 0, 0, 4, 5, 6, 7]
