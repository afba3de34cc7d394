"""The employers of a simulated board, the ads they write, and how much each ad appeals.

An ad's true log-odds of a click is the sum of what its words, its looks, its industry and its
employer contribute, and of noise that no model can learn from the ad.
"""

from collections import defaultdict
from collections.abc import Callable
from datetime import date
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import yaml
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit

from clicklens.ctr.simulator.phrases import Indices, PhraseBook, Phrases, join, split
from clicklens.ctr.simulator.scenario import Scenario, Stream

TEXT_COLUMNS = ["title", "description", "industry", "state", "employer"]

# Standard deviations, in log-odds.
TITLE_WORD_SPREAD = 0.2
INDUSTRY_SPREAD = 0.25
EMPLOYER_SPREAD = 0.15
# The looks of a title: the share of ads that have each, and what it adds to the log-odds.
EXCLAIMED_SHARE, EXCLAIMED_APPEAL = 0.1, 0.25
CAPITALS_SHARE, CAPITALS_APPEAL = 0.06, -0.4

JOBS_PER_EMPLOYER = 6
CALIBRATION_ADS = 10_000
BATCH_ADS = 100_000

# How people search for a role, and how often in each way.
QUERY_FORMS = {"{role}": 0.45, "{noun}": 0.25, "{role} jobs": 0.1, "{role} {state}": 0.2}


class Market:
    """The employers, phrases and queries of a board, which stay the same from day to day."""

    def __init__(self, scenario: Scenario) -> None:
        random = scenario.random(Stream.MARKET)
        self._noise = scenario.noise
        self._load_phrases(random)
        self._create_employers(max(scenario.jobs // JOBS_PER_EMPLOYER, 20), random)
        self.queries = self._list_queries()

        self._intercept = 0.0
        sample = self._draw(CALIBRATION_ADS, scenario.random(Stream.CALIBRATION))
        logits = sample["logit"].to_numpy()
        self._intercept = brentq(lambda x: expit(logits + x).mean() - scenario.mean_ctr, -50, 50)
        self._typical_logit = float(logits.mean()) + self._intercept
        self._logit_spread = float(logits.std())

    def post(self, count: int, first_id: int, day: date, random: np.random.Generator) -> pa.Table:
        """New ads: what the board logs, and their hidden `logit`, `reach` and `topic`."""
        sizes = [min(BATCH_ADS, count - done) for done in range(0, count, BATCH_ADS)]
        ads = pa.concat_tables(self._draw(size, random) for size in sizes or [0])
        ids = pa.array(np.arange(first_id, first_id + count)).cast(pa.string())
        return ads.add_column(0, "job_id", ids).append_column("posted_at", pa.repeat(day, count))

    def standing(self, logits: NDArray[np.float64]) -> NDArray[np.float64]:
        """How far above the typical ad each of these is, in standard deviations."""
        return (logits - self._typical_logit) / self._logit_spread

    def search(self, topics: Indices, random: np.random.Generator) -> Indices:
        """For ads on these topics, the numbers of the `queries` that found them."""
        forms = random.choice(len(QUERY_FORMS), size=len(topics), p=list(QUERY_FORMS.values()))
        return topics * len(QUERY_FORMS) + forms

    def _load_phrases(self, random: np.random.Generator) -> None:
        vocabulary = _vocabulary()
        industries = vocabulary["industries"]
        in_title: Callable[[str], float] = defaultdict(
            lambda: random.normal(0, TITLE_WORD_SPREAD), vocabulary["appeal"]["title"]
        ).__getitem__
        in_body = defaultdict(float, vocabulary["appeal"]["description"]).__getitem__

        self._books = {
            name: PhraseBook([entries], in_title if name.startswith("title") else in_body)
            for name, entries in vocabulary.items()
            if isinstance(entries, str)
        }
        for name in ("roles", "firms", "duties", "skills"):
            lists = [industry[name] for industry in industries.values()]
            self._books[name] = PhraseBook(lists, in_title if name == "roles" else in_body)
        self._industries = Phrases(
            pa.array(list(industries)), random.normal(0, INDUSTRY_SPREAD, len(industries))
        )
        starts, ends = split(vocabulary["name_starts"]), split(vocabulary["name_ends"])
        self._names = pa.array(random.permutation([a + b for a in starts for b in ends]).tolist())

    def _create_employers(self, count: int, random: np.random.Generator) -> None:
        self._employer_industry = random.integers(len(self._industries), size=count)
        self._employer_state = self._books["states"].choose(np.zeros(count, np.int64), random)
        # Once the single names run out, firms take a partner: "Oakdale & Fenmere Freight".
        partner, founder = np.divmod(np.arange(count), len(self._names))
        founders = self._names.take(founder)
        partners = self._names.take((founder + partner) % len(self._names))
        both = pc.binary_join_element_wise(founders, partners, " & ")
        firms = self._books["firms"]
        trades = firms.phrases[firms.choose(self._employer_industry, random)]
        names = join(pc.if_else(partner > 0, both, founders), trades)
        self._employers = Phrases(names.text, random.normal(0, EMPLOYER_SPREAD, count))
        sizes = random.lognormal(0, 0.8, count)
        self._employer_shares = sizes / sizes.sum()

    def _list_queries(self) -> pa.Array:
        """Every form of query for every topic, a topic being a role in a state."""
        return pa.array(
            form.format(role=role, noun=role.split()[-1], state=state).lower()
            for role in self._books["roles"].phrases.text.to_pylist()
            for state in self._books["states"].phrases.text.to_pylist()
            for form in QUERY_FORMS
        )

    def _draw(self, count: int, random: np.random.Generator) -> pa.Table:
        employer = random.choice(len(self._employers), size=count, p=self._employer_shares)
        industry, state = self._employer_industry[employer], self._employer_state[employer]
        role = self._books["roles"].choose(industry, random)
        roles, states = self._books["roles"].phrases[role], self._books["states"].phrases
        employers = self._employers[employer]
        parts = {
            "title": self._titles(roles, random),
            "description": self._descriptions(employers.text, roles.text, industry, random),
            "industry": self._industries[industry],
            "state": states[state],
            "employer": employers,
        }
        appeal = sum(part.appeal for part in parts.values())
        return pa.table(
            {name: part.text for name, part in parts.items()}
            | {
                "bid": np.round(0.05 + random.lognormal(-0.7, 0.5, count), 2),
                "logit": self._intercept + appeal + random.normal(0, self._noise, count),
                "reach": random.lognormal(-0.5, 1.0, count),  # a long tail whose mean is 1
                "topic": role * len(states) + state,
            }
        )

    def _titles(self, roles: Phrases, random: np.random.Generator) -> Phrases:
        prefixes = self._books["title_prefixes"].phrases.sample(len(roles), random)
        suffixes = self._books["title_suffixes"].phrases.sample(len(roles), random)
        plain = join(prefixes, roles, suffixes)
        is_exclaimed = random.random(len(roles)) < EXCLAIMED_SHARE
        is_capitals = random.random(len(roles)) < CAPITALS_SHARE
        text = pc.ascii_trim_whitespace(plain.text)
        text = pc.if_else(is_exclaimed, pc.binary_join_element_wise(text, "!", ""), text)
        text = pc.if_else(is_capitals, pc.ascii_upper(text), text)
        looks = EXCLAIMED_APPEAL * is_exclaimed + CAPITALS_APPEAL * is_capitals
        return Phrases(text, plain.appeal + looks)

    def _descriptions(
        self, employers: pa.Array, roles: pa.Array, industry: Indices, random: np.random.Generator
    ) -> Phrases:
        """About sixty words each."""
        count, books = len(industry), self._books

        def any_of(name: str) -> Phrases:
            return books[name].phrases.sample(count, random)

        towns = self._names.take(random.integers(len(self._names), size=count))
        references = pa.array(random.integers(1000, 100_000, size=count)).cast(pa.string())
        perks = books["perks"].enumeration(np.zeros_like(industry), 3, random)
        sentences = join(
            join(employers, any_of("openings"), pc.ascii_lower(roles), "in", towns),
            any_of("boasts"),
            join(any_of("duty_openings"), books["duties"].enumeration(industry, 6, random)),
            join(any_of("skill_openings"), books["skills"].enumeration(industry, 4, random)),
            any_of("requirements"),
            join(any_of("perk_openings"), perks),
            any_of("closings"),
            separator=". ",
        )
        return join(sentences, "Ref", references)


@cache
def _vocabulary() -> dict[str, Any]:
    text = files("clicklens.ctr.simulator").joinpath("vocabulary.yaml").read_text("utf-8")
    return dict(yaml.safe_load(text))
