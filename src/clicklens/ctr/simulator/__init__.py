"""A made-up job board whose true click-through rates are known.

A `Scenario` says what kind of board it is. `simulate` gives its jobs and exposures as Arrow
tables, `write_logs` writes the same events as daily log files, and `unseen_jobs` gives further ads
from the same employers, to judge a model against the truth.
"""

from clicklens.ctr.simulator.board import Simulation, simulate, unseen_jobs
from clicklens.ctr.simulator.files import WrittenLogs, write_logs
from clicklens.ctr.simulator.scenario import Scenario

__all__ = ["Scenario", "Simulation", "WrittenLogs", "simulate", "unseen_jobs", "write_logs"]
