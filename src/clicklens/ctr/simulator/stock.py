"""The stock of ad texts that a board with pages posts from, made up or given.

Beside the columns that a board logs, each text has a hidden `appeal`: what it adds to the log-odds
of a click, whatever the query. A repost has the appeal of the ad that it repeats.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.simulator.market import EMPLOYER_SPREAD, TEXT_COLUMNS, TITLE_WORD_SPREAD, Market
from clicklens.ctr.simulator.scenario import PageScenario, Stream

TEXTS_PER_JOB = 4  # at the default turnover, new texts last for about eighty days
UNSTATED_SALARIES = 0.2


def made_up_stock(scenario: PageScenario) -> pa.Table:
    random = scenario.random(Stream.TEXTS)
    ads = Market(scenario).post(TEXTS_PER_JOB * scenario.jobs, 0, scenario.start, random)
    pay = _effects(ads["industry"], 0.3, random) + random.normal(0, 0.3, len(ads))
    is_unstated = random.random(len(ads)) < UNSTATED_SALARIES
    return (
        ads.select([*TEXT_COLUMNS, "bid"])
        .append_column("salary", pa.array(np.round(55_000 * np.exp(pay), -3), mask=is_unstated))
        .append_column("appeal", [ads["logit"].to_numpy() - ads["logit"].to_numpy().mean()])
    )


def given_stock(texts: pa.Table, scenario: PageScenario) -> pa.Table:
    """From a table with `title` and any of the other `TEXT_COLUMNS` and `salary`."""
    if len(texts) < scenario.jobs:
        raise ValueError(f"{len(texts):,} texts are too few for {scenario.jobs:,} open jobs.")
    random = scenario.random(Stream.TEXTS)
    types = dict.fromkeys(TEXT_COLUMNS, pa.string()) | {"salary": pa.float64()}
    ads = pa.table(
        {
            name: (texts[name] if name in texts.column_names else pa.nulls(len(texts))).cast(kind)
            for name, kind in types.items()
        }
    ).take(random.permutation(len(texts)))
    titles = Jobs.of(ads).field("title").text
    appeal = (
        titles.total(random.normal(0, TITLE_WORD_SPREAD, len(titles.vocabulary)))
        + _effects(ads["employer"], 2 * EMPLOYER_SPREAD, random)
        + random.normal(0, scenario.noise, len(ads))
    )
    bids = np.round(0.05 + random.lognormal(-0.7, 0.5, len(ads)), 2)
    return ads.append_column("bid", [bids]).append_column("appeal", [appeal])


def relative_pay(stock: pa.Table) -> Floats:
    """Each log salary in standard deviations from the mean, and 0 where none is stated."""
    pay = np.ma.masked_invalid(np.log(stock["salary"].to_numpy().clip(min=1)))
    return np.asarray(np.ma.filled((pay - pay.mean()) / pay.std(), 0.0))


def conversion_appeal(stock: pa.Table, scenario: PageScenario) -> Floats:
    """What each text adds to the log-odds that a click leads to an application.

    Words and employers count otherwise than for a click. Pay helps up to a point: few of those
    who look at the best-paid jobs are qualified for them.
    """
    random, pay = scenario.random(Stream.CONVERSION), relative_pay(stock)
    titles = Jobs.of(stock).field("title").text
    appeal: Floats = (
        titles.total(random.normal(0, 1.5 * TITLE_WORD_SPREAD, len(titles.vocabulary)))
        + _effects(stock["employer"], 3 * EMPLOYER_SPREAD, random)
        + random.normal(0, 0.3, len(stock))
        + 0.4 * np.tanh(pay)
        - 0.8 * np.maximum(pay - 1, 0)
        + 0.15 * stock["appeal"].to_numpy()
    )
    return appeal


def _effects(column: pa.ChunkedArray, spread: float, random: np.random.Generator) -> Floats:
    """A normal draw for each distinct value, given to every row that has it."""
    values = pc.unique(column)
    return random.normal(0, spread, len(values)).take(np.asarray(pc.index_in(column, values)))
