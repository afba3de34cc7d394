from dataclasses import replace

import numpy as np

from clicklens.ctr.ad.validation.comparison import excess_divergence


def test_a_spoiled_model_is_clearly_worse_on_unseen_jobs(board_window, board_model, defaults):
    unseen = np.flatnonzero(board_window.is_kept & ~board_model.has_seen(board_window.jobs))
    spoiled = replace(board_model, coef=-board_model.coef)

    def excess(candidate, rival):
        return excess_divergence(candidate, rival, board_window, unseen, defaults)

    assert excess(spoiled, board_model).interval(0.02)[0] > defaults.gate.tolerance
    assert excess(board_model, spoiled).interval(0.02)[1] < 0
    assert excess(board_model, board_model).value == 0
