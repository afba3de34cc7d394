"""Where the benchmarks find the public data sets, which the repository does not hold."""

import os
from pathlib import Path

import pandas as pd
import pyarrow as pa


def real_data(name: str) -> Path:
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    path = Path(os.environ.get("CLICKLENS_TEST_DATA", default)) / name
    if not path.exists():
        raise SystemExit(f"{path} is missing. Set CLICKLENS_TEST_DATA to the folder with {name}.")
    return path


def nyc_texts() -> pa.Table:
    """New York City's job postings as texts for the simulator, each once, with yearly salaries."""
    ads = pd.read_csv(real_data("nyc-jobs") / "nyc-jobs.csv.gz")
    ads = ads.drop_duplicates(["Business Title", "Agency", "Job Description"])
    per_year = ads["Salary Frequency"].map({"Annual": 1, "Daily": 260, "Hourly": 2080})
    return pa.table(
        {
            "title": ads["Business Title"],
            "description": ads["Job Description"],
            "industry": ads["Job Category"],
            "employer": ads["Agency"],
            "salary": ((ads["Salary Range From"] + ads["Salary Range To"]) / 2 * per_year).round(),
        }
    )
