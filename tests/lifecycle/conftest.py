import shutil

import pytest

from clicklens.ctr.simulator import Scenario, write_logs
from tests.simulated_board import PlainBoard


@pytest.fixture(scope="package")
def three_plain_nights(tmp_path_factory):
    scenario = Scenario(days=6, start=PlainBoard.day(1), jobs=150, mean_views=40, turnover=0.1)
    logs = write_logs(scenario, tmp_path_factory.mktemp("board")).logs
    board = PlainBoard(logs, tmp_path_factory.mktemp("three-nights"))
    for number in (1, 2, 3):
        board.deliver(number).run()
    return board


@pytest.fixture
def running_board(three_plain_nights, tmp_path):
    """A workspace whose first three days have each been run on their own night."""
    root = shutil.copytree(three_plain_nights.root, tmp_path / "workspace")
    return PlainBoard(three_plain_nights.logs, root)
