"""Where the benchmarks find the public data sets, which the repository does not hold."""

import os
from pathlib import Path


def real_data(name: str) -> Path:
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    path = Path(os.environ.get("CLICKLENS_TEST_DATA", default)) / name
    if not path.exists():
        raise SystemExit(f"{path} is missing. Set CLICKLENS_TEST_DATA to the folder with {name}.")
    return path
