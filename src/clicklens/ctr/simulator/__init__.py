"""A made-up job board whose true click-through rates are known.

A `Scenario` says what kind of board it is. `simulate` gives its jobs and exposures as Arrow
tables, `write_logs` writes the same events as daily log files, and `unseen_jobs` gives further ads
from the same employers, to judge a model against the truth.

A `PageScenario` is a board with pages of search results. `simulate_pages` gives it in memory, and
`search_days` lets the caller order each day's pages.
"""

from clicklens.ctr.simulator.board import Simulation, simulate, unseen_jobs
from clicklens.ctr.simulator.browsing import true_lift
from clicklens.ctr.simulator.files import WrittenLogs, recorded_scenario, write_logs
from clicklens.ctr.simulator.pages import search_days, simulate_pages
from clicklens.ctr.simulator.scenario import PageScenario, Scenario

__all__ = [
    "PageScenario",
    "Scenario",
    "Simulation",
    "WrittenLogs",
    "recorded_scenario",
    "search_days",
    "simulate",
    "simulate_pages",
    "true_lift",
    "unseen_jobs",
    "write_logs",
]
