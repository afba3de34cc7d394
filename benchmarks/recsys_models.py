"""`hpf` against hpfrec and `ccd` against Surprise, on one split of MovieLens 1M.

Each gets its ratings in the layout that it prefers, off the clock, and the same cores.
"""

import argparse
import contextlib
import io
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.real_data import real_data
from benchmarks.timing import median_seconds, print_table
from clicklens.reading import read_ratings
from clicklens.recsys.cores import own_turn
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.formulas import figure
from clicklens.recsys.matrix import RatingMatrix
from clicklens.recsys.metrics import Metric
from clicklens.recsys.models.base import Training
from clicklens.recsys.models.ccd import Ccd
from clicklens.recsys.models.factorization import predict
from clicklens.recsys.models.hpf import Hpf
from clicklens.recsys.scorer import Scorer
from clicklens.recsys.splits import RatingSplit
from clicklens.settings.loading import load_settings
from clicklens.settings.recsys import HpfSettings, PenalisedSettings
from clicklens.threads import cores

FACTORS, SWEEPS, TARGET_RMSE = 50, 100, 0.855
RECALL = Metric("recall", "all", "any", 100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--hpfrec-sweeps", type=int, default=10, help=f"{SWEEPS} compares the quality too"
    )
    options = parser.parse_args()
    split = movielens_split()
    compare_hpf(split, options.hpfrec_sweeps, options.repeats)
    compare_ccd(split, options.repeats)


def movielens_split() -> RatingSplit:
    settings = load_settings()
    rows = read_ratings(real_data("ml-1m"), settings).rows
    return RatingSplit.draw(Dataset.from_rows(rows, {}), settings.recsys.split, settings.seed)


def compare_hpf(split: RatingSplit, their_sweeps: int, repeats: int) -> None:
    """Our time includes the start and the bound; hpfrec's start is measured and taken off."""
    settings = HpfSettings(factors=FACTORS, shape=0.3, sweeps=SWEEPS)
    ours = Timed(lambda: Hpf.fit(Training(split.known), settings).model, repeats)
    our_sweep = ours.seconds / SWEEPS
    their_sweep, their_scores = time_hpfrec(split.known, their_sweeps, repeats)
    their_recall = f"{recall(their_scores, split):.3f}" if their_sweeps == SWEEPS else "-"
    print_table(
        [
            f"HPF, K = {FACTORS}",
            "ms a sweep",
            "Speed",
            f"Recall at 100, {SWEEPS} sweeps",
            "Compile s",
        ],
        [
            [
                "clicklens",
                f"{1e3 * our_sweep:.1f}",
                f"{their_sweep / our_sweep:.0f}x",
                f"{recall(ours.result, split):.3f}",
                f"{ours.compile_seconds:.1f}",
            ],
            ["hpfrec", f"{1e3 * their_sweep:.0f}", "1x", their_recall, "-"],
        ],
    )


def compare_ccd(split: RatingSplit, repeats: int) -> None:
    """Ours runs the fewest passes that reach the target; Surprise stops short of it."""
    import surprise

    test = split.test.held_out

    def fit(sweeps: int) -> Ccd:
        settings = PenalisedSettings(factors=40, penalty=0.07, sweeps=sweeps)
        return Ccd.fit(Training(split.known), settings).model

    def rmse(predictions: np.ndarray) -> float:
        return float(np.sqrt(np.mean((predictions - test.stars) ** 2)))

    def our_rmse(model: Ccd) -> float:
        return rmse(predict(test, model.user_factors, model.item_factors))

    compile_seconds = Timed(lambda: fit(1), 1).compile_seconds
    sweeps = next(n for n in range(1, 30) if our_rmse(fit(n)) <= TARGET_RMSE)
    ours = Timed(lambda: fit(sweeps), repeats)
    trainset = surprise.Dataset.load_from_df(
        frame(split.known), surprise.Reader()
    ).build_full_trainset()
    svd = surprise.SVD(random_state=0)
    theirs = median_seconds(lambda: svd.fit(trainset), repeats)
    pairs = zip(test.users.tolist(), test.items.tolist(), strict=True)
    their_rmse = rmse(np.array([svd.predict(*pair).est for pair in pairs]))
    print_table(
        ["Gaussian factorization", "Seconds", "Speed", "Test RMSE", "Compile s"],
        [
            [
                f"clicklens ccd, {sweeps} passes",
                f"{ours.seconds:.2f}",
                f"{theirs / ours.seconds:.1f}x",
                f"{our_rmse(ours.result):.4f}",
                f"{compile_seconds:.1f}",
            ],
            ["Surprise SVD, defaults", f"{theirs:.2f}", "1x", f"{their_rmse:.4f}", "-"],
        ],
    )


class Timed:
    """A fit of ours. The first call's extra time is that of compiling or loading its kernels."""

    def __init__(self, fit: Callable[[], object], repeats: int) -> None:
        with own_turn():
            started = time.perf_counter()
            self.result = fit()
            first = time.perf_counter() - started
            self.seconds = median_seconds(fit, repeats)
        self.compile_seconds = max(first - self.seconds, 0)


@dataclass(frozen=True)
class HpfrecFactors(Scorer):
    theta: np.ndarray
    beta: np.ndarray

    def scores(self, users: np.ndarray) -> np.ndarray:
        return self.theta[users] @ self.beta.T


def time_hpfrec(ratings: RatingMatrix, sweeps: int, repeats: int) -> tuple[float, Scorer]:
    """Seconds a sweep, and the fitted scores."""
    from hpfrec import HPF

    table, models = frame(ratings), []

    def fit(sweeps: int) -> None:
        options = {"reindex": False, "verbose": False, "keep_data": False, "check_every": None}
        model = HPF(FACTORS, maxiter=sweeps, ncores=cores(), random_seed=1, **options)
        with contextlib.redirect_stdout(io.StringIO()):
            models.append(model.fit(table.copy()))

    start = median_seconds(lambda: fit(1), repeats)
    whole = median_seconds(lambda: fit(sweeps), repeats)
    theta, beta = models[-1].Theta, np.zeros((ratings.shape[1], FACTORS), np.float32)
    beta[: len(models[-1].Beta)] = models[-1].Beta
    return (whole - start) / (sweeps - 1), HpfrecFactors(theta, beta)


def frame(ratings: RatingMatrix) -> pd.DataFrame:
    return pd.DataFrame({"UserId": ratings.users, "ItemId": ratings.items, "Count": ratings.stars})


def recall(scorer: Scorer, split: RatingSplit) -> float:
    return figure(scorer, split.test, RECALL)


if __name__ == "__main__":
    main()
