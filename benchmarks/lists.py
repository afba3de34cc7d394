"""Jobs you may like: how they compare on the next days' clicks.

    python -m benchmarks.lists [--only simulated ranklens] [--development]

The comparisons are those of `clicklens recsys --clicks`.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.real_data import nyc_texts, real_data
from benchmarks.timing import CLICKLENS, print_table
from clicklens.ctr.simulator import PageScenario, write_logs

BOARD = PageScenario(days=12, jobs=1500, mean_views=12, tastes=True, applications=True, sponsored=0)
MODELS = "rp3beta,itemknn,ease,ials,hpf,pca,popularity"
SETTINGS = "{cv: {repeats: 2}, timezone: UTC}"


def compared(board: str, root: Path) -> Iterator[list[object]]:
    """Rows for our lists, the best collaborative recommender, and popularity."""
    (root / "clicklens.yaml").write_text(SETTINGS)
    for words in (["ingest"], ["recsys", "--clicks", "--models", MODELS]):
        command = [*CLICKLENS, *words, "--json", "--workspace", root]
        answer = subprocess.run(command, check=True, capture_output=True).stdout
    figures = pd.DataFrame(json.loads(answer)["forward"]["figures"]).set_index(["group", "model"])
    best = figures.loc["all", "ndcg"].drop(["recommend", "popularity"]).idxmax()
    for model in ("recommend", best, "popularity"):
        whole, few, new = (figures.loc[one, model] for one in ("all", "little history", "new jobs"))
        values = (f"{value:.3f}" for value in (whole.ndcg, whole.recall, few.ndcg, new.recall))
        lead = f"{whole.lead_low:+.3f} to {whole.lead_high:+.3f}" * (model != "recommend")
        yield [board, int(whole.users), model, *values, lead]


def simulated_boards(seeds: list[int]) -> Iterator[list[object]]:
    """Odd seeds have made-up texts, even ones real texts. On one board in three, all ads bid."""
    for seed in seeds:
        texts, bids = None if seed % 2 else nyc_texts(), seed % 3 == 2
        with tempfile.TemporaryDirectory() as folder:
            scenario = BOARD.model_copy(update={"seed": seed, "sponsored": float(bids)})
            write_logs(scenario, Path(folder), texts=texts)
            yield from compared(f"{seed}{', bids' * bids}", Path(folder))


def ranklens(last_day: int) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        (logs := Path(folder) / "logs").mkdir()
        shutil.copyfile(real_data("ranklens") / "jobs.csv.gz", logs / "jobs.csv.gz")
        views = pd.read_csv(real_data("ranklens") / "views.csv.gz", dtype=str)
        day = views["timestamp"].str[:10].rank(method="dense")
        views[day <= last_day].to_csv(logs / "views.csv", index=False)
        yield from compared(f"RankLens, days {last_day - 1} and {last_day}", Path(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    sets = ["simulated", "ranklens"]
    parser.add_argument("--only", nargs="+", choices=sets, default=sets)
    parser.add_argument("--development", action="store_true", help="other seeds, and earlier days")
    options = parser.parse_args()
    rows = []
    if "simulated" in options.only:
        rows += simulated_boards([1000, 1001] if options.development else [*range(201, 206)])
    if "ranklens" in options.only:
        rows += ranklens(6 if options.development else 8)
    figures = ["NDCG", "Recall", "NDCG, little history", "Recall, new jobs", "Our lead in NDCG"]
    print_table(["Board", "Users", "Model", *figures], rows)


if __name__ == "__main__":
    main()
