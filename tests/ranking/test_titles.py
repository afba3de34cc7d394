"""Which phrases may be added to a title, or dropped from it."""

from itertools import cycle

import pytest

from clicklens.ranking.advice.titles import Qualifiers

ROLES = [f"{kind} {job}" for kind in ("Ward", "Site", "Fleet", "Shop") for job in "ABCDEF"]
ROLES = [f"{role}er" for role in ROLES]
FORMS = ["{}", "Senior {}", "Part Time {}", "{} - Night Shift", "Senior {} (Remote)", "{}, Leeds"]
TITLES = [form.format(role) for role in ROLES for form in FORMS]
TITLES += [f"{role} - Pet Friendly" for role in ROLES[:3]] + ["Nurse", "Nurse Practitioner"] * 20
TITLES += ["Developer", "Java Developer"] * 20


def learned(knows_names=True):
    towns = zip(TITLES, cycle(["Leeds", "York", "Hull", "Bath", "Ely"]))
    places = ["Leeds" if "Leeds" in title else town for title, town in towns]
    return Qualifiers.learn(TITLES, {"location": places}, knows_names)


def test_no_town_profession_or_rare_phrase_is_a_qualifier():
    known = {" ".join(key) for key in learned().known}
    assert known == {"senior", "part time", "night shift", "remote"}


@pytest.mark.parametrize(
    ("title", "role", "shorter"),
    [
        ("Part Time Cook - Night Shift", "cook", ["Cook - Night Shift", "Part Time Cook"]),
        ("Remote | Nurse Practitioner", "nurse practitioner", ["Nurse Practitioner"]),
        ("Cook (Remote), Leeds", "cook", ["Cook, Leeds"]),
        ("Senior", "senior", []),
        ("?!", "", []),
        ("", "", []),
    ],
)
def test_dropping_a_qualifier_leaves_a_title(title, role, shorter):
    assert " ".join(learned().role(title)) == role
    assert [phrase.rest for phrase in learned().of(title)] == shorter


def test_an_addition_is_one_that_the_profession_has_and_that_goes_with_the_title():
    assert learned().additions("Senior Ward Aer", TITLES) == {"Remote": "Senior Ward Aer (Remote)"}
    assert learned().additions("Nurse", TITLES) == {}
    assert set(learned(knows_names=False).additions("Ward Aer", TITLES)) == {"Senior", "Part Time"}
