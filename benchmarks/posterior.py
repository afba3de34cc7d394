"""How well `adjusted_ctr` predicts the next day's clicks, on a Google Ads export without text.

    python -m benchmarks.posterior [--days 5]

For days spread over the year, `run` learns from the window that ends on that day and `score` rates
the keywords of the next. The rivals read the same window. The Beta prior's mean and strength are
tuned on the next day's clicks themselves, so no single prior could do better.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import xlog1py, xlogy

from benchmarks.real_data import real_data
from benchmarks.timing import CLICKLENS, measure, print_table
from clicklens.settings.loading import load_settings

COLUMNS = {"id": "job_id", "impressions": "views"}


def load_counts() -> pd.DataFrame:
    path = real_data("adwords/adwords_daily.csv.gz")
    texts = {"id": str, "keyword_string": str}
    counts = pd.read_csv(path, dtype=texts, parse_dates=["date"]).rename(columns=COLUMNS)
    return counts.assign(clicks=np.minimum(counts.clicks, counts.views)).query("views > 0")


def forecast(counts: pd.DataFrame, day: pd.Timestamp, window_days: int) -> pd.DataFrame:
    """The next day's keywords: their counts, their record in the window, and our rate."""
    age = (day - counts.date).dt.days
    window = counts[age.between(0, window_days - 1)]
    past, future = (
        part.groupby("job_id")[["views", "clicks"]].sum() for part in (window, counts[age == -1])
    )
    rows = future.join(past.add_prefix("past_")).fillna(0)
    rows["overall"] = past.clicks.sum() / past.views.sum()
    rows["adjusted_ctr"] = adjusted_ctr(window, rows.index)
    return rows


def adjusted_ctr(window: pd.DataFrame, job_ids: pd.Index) -> pd.Series:
    """Through the commands, in a workspace that holds no later day."""
    with tempfile.TemporaryDirectory() as folder:
        logs, jobs, scores = (Path(folder, f"{name}.csv") for name in ("counts", "jobs", "scores"))
        window[["date", "job_id", "views", "clicks"]].to_csv(logs, index=False)
        pd.DataFrame({"job_id": job_ids, "title": "keyword"}).to_csv(jobs, index=False)
        workspace = ["--workspace", Path(folder, "workspace")]
        measure([*CLICKLENS, "run", "--logs", logs, *workspace])
        measure([*CLICKLENS, "score", jobs, "--output", scores, *workspace])
        return pd.read_csv(scores, dtype={"job_id": str}, index_col="job_id").adjusted_ctr


def log_loss(rows: pd.DataFrame, rate: pd.Series) -> float:
    """In nats per view."""
    log_likelihood = xlogy(rows.clicks, rate) + xlog1py(rows.views - rows.clicks, -rate)
    return float(-np.sum(log_likelihood.to_numpy()) / rows.views.sum())


def smoothed(rows: pd.DataFrame, clicks: float, misses: float) -> pd.Series:
    """The posterior mean under a Beta(clicks, misses) prior."""
    return (rows.past_clicks + clicks) / (rows.past_views + clicks + misses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--days", type=int, default=5, help="how many days to predict")
    options = parser.parse_args()

    counts, window_days = load_counts(), load_settings().window_days
    first = counts.date.min() + pd.Timedelta(days=window_days)
    days = pd.date_range(first, counts.date.max() - pd.Timedelta(days=1), options.days).normalize()
    rows = pd.concat([forecast(counts, day, window_days) for day in days], ignore_index=True)

    best = minimize(lambda x: log_loss(rows, smoothed(rows, *np.exp(x))), [0, 3], method="Powell")
    clicks, misses = np.exp(best.x)
    rates = {
        "clicklens `adjusted_ctr`": rows.adjusted_ctr,
        "The overall mean": rows.overall,
        "Add-one smoothing": smoothed(rows, 1, 1),
        f"Beta({clicks:.2f}, {misses:.1f}), tuned in hindsight": smoothed(rows, clicks, misses),
    }
    losses = {name: log_loss(rows, rate) for name, rate in rates.items()}
    ours = log_loss(rows, rows.adjusted_ctr)
    print_table(
        [f"{len(days)} days, {rows.views.sum():,} views", "Log loss", "Ours against it"],
        [[name, f"{loss:.5f}", f"{ours / loss - 1:+.2%}"] for name, loss in losses.items()],
    )


if __name__ == "__main__":
    main()
