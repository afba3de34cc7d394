"""Compile the kernels in a second process, while the first has other work.

numba compiles a kernel when it is first called, on one core, and keeps it on disk. So fitting
every model to a little made-up data spares the real run that wait.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def compiling_ahead() -> Iterator[Callable[[], object]]:
    """Yields a function that waits for the end. Should it fail, the run compiles for itself."""
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.wait
        finally:
            process.kill()


def _fit_clicks() -> None:
    import numpy as np
    from scipy import sparse

    from clicklens.optim import Binomial, Design, fit

    random = np.random.default_rng(0)
    words = sparse.csr_array(random.random((200, 8)) < 0.2)
    loss = Binomial(10, random.integers(5, size=200))
    fit(Design(random.random((200, 3)), words), loss, l1=1.0, l2=1.0)


def _fit_ratings() -> None:
    import pyarrow as pa

    from clicklens.recsys.dataset import Dataset
    from clicklens.recsys.models import MODELS
    from clicklens.recsys.results import FitRecord
    from clicklens.recsys.simulator import simulate_ratings
    from clicklens.recsys.splits import RatingSplit
    from clicklens.recsys.training import Plan, train
    from clicklens.settings.loading import load_settings

    settings = load_settings(assignments=["recsys.tuning.trials=1"]).recsys
    table, _ = simulate_ratings(users=40, items=40, ratings=400, seed=0)
    ids = {name: table[name].cast(pa.string()) for name in ("user", "item")}
    rows = pa.table({**ids, "rating": table["rating"], "timestamp": table["timestamp"]})
    split = RatingSplit.draw(Dataset.from_rows(rows, {}), settings.split, seed=0)
    records: dict[str, FitRecord] = {}
    for name in sorted(MODELS, key=lambda name: len(MODELS[name].builds_on)):
        parts = {other: records[other] for other in MODELS[name].builds_on}
        _, records[name] = train(Plan.of(name, settings, parts), split, seed=0)


if __name__ == "__main__":
    _fit_clicks()
    _fit_ratings()
