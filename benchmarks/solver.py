"""`fit_logistic` against other solvers, each to a relative objective gap of 1e-6.

Every solver gets the layout it prefers and the loosest tolerance that reaches the gap, both off
the clock. The minimum comes from our solver run to rounding; a peer that gets below it is an error.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

from benchmarks import solver_problems
from benchmarks.solver_peers import OURS, PEERS, Solver
from benchmarks.solver_problems import Problem
from benchmarks.timing import median_seconds, print_table
from clicklens.optim import fit_logistic
from clicklens.threads import cores

GAP = 1e-6
TOLERANCES_TRIED = 10
SECONDS_OF_REPEATS = 1
FIRST_FIT = """
import time
from benchmarks.solver_peers import OURS
from benchmarks.solver_problems import job_ads
problem = job_ads(1000)
started = time.perf_counter()
OURS.prepare(problem)(1e-3)
print(time.perf_counter() - started)
"""


def seconds_to_gap(solver: Solver, problem: Problem, minimum: float) -> float | None:
    solve = solver.prepare(problem)
    for attempt in range(TOLERANCES_TRIED):
        tol, started = solver.loosest / solver.step**attempt, time.perf_counter()
        coef, intercept = solve(tol)
        once = time.perf_counter() - started
        gap = problem.objective(coef.astype(float), intercept) / minimum - 1
        if gap < -1e-10:
            raise SystemExit(f"{problem.name}: a peer is {-gap:.1e} below our minimum")
        if gap <= GAP:
            time.sleep(0.3)  # for the threads of BLAS, which scored the result, to stop spinning
            repeats = min(max(int(SECONDS_OF_REPEATS / once), 2), 40)
            more = [median_seconds(partial(solve, tol), 1) for _ in range(repeats)]
            return statistics.median([once, *more])
    return None


def seconds_from_csr(problem: Problem, minimum: float) -> float:
    """What a user gets without a thought: a float64 CSR matrix and the default tolerance."""
    matrix = problem.matrix().tocsr()

    def solve():
        return fit_logistic(matrix, problem.y, weights=problem.weights, l1=problem.l1)

    result = solve()
    if problem.objective(result.coef, result.intercept) > minimum * (1 + GAP):
        raise SystemExit(f"{problem.name}: the default tolerance missed the gap")
    return median_seconds(solve)


def compare(problem: Problem, peers: list[str]) -> tuple[dict[str, str], dict[str, float]]:
    """A column of the table, and the times of the peers that reached the gap."""
    minimum = problem.objective(*OURS.prepare(problem)(0))
    ours, plain = seconds_to_gap(OURS, problem, minimum), seconds_from_csr(problem, minimum)
    times = {name: seconds_to_gap(PEERS[name], problem, minimum) for name in peers}
    reached = {name: seconds for name, seconds in times.items() if seconds}
    ratio = f"{min(reached.values()) / ours:.1f}x" if reached and ours else ""
    column = {"clicklens": ours, "clicklens from CSR, default tol": plain, **times}
    cells = {name: f"{s:.3g} s" if s else "missed the gap" for name, s in column.items()}
    return cells | {"fastest peer / clicklens": ratio}, reached


def first_fit_seconds() -> list[float]:
    """In a new process: with nothing compiled, and then with the kernels on disk."""
    with tempfile.TemporaryDirectory() as cache:
        command, env = [sys.executable, "-c", FIRST_FIT], os.environ | {"NUMBA_CACHE_DIR": cache}
        return [float(subprocess.check_output(command, env=env)) for _ in range(2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = ["a9a", "8000", "100000", "1000000"]
    parser.add_argument("--sizes", nargs="+", default=sizes, help="numbers of rows, or a9a")
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=PEERS)
    parser.add_argument(
        "--all-peers-up-to",
        type=int,
        default=100_000,
        metavar="ROWS",
        help="larger problems run only the peer that was fastest on the one before",
    )
    arguments = parser.parse_args()

    columns, reached = {}, {}
    for size in arguments.sizes:
        problem = solver_problems.a9a() if size == "a9a" else solver_problems.job_ads(int(size))
        peers = arguments.peers
        if len(problem.y) > arguments.all_peers_up_to and reached:
            peers = [min(reached, key=reached.get)]
        print(f"{problem.name}: {', '.join(peers)}", file=sys.stderr)
        columns[problem.name], reached = compare(problem, peers)

    names = ["clicklens", "clicklens from CSR, default tol", *arguments.peers]
    rows = [
        [name, *(cells.get(name, "not run") for cells in columns.values())]
        for name in [*names, "fastest peer / clicklens"]
    ]
    print_table([f"To a gap of {GAP:g}, {cores()} cores", *columns], rows)
    cold, warm = first_fit_seconds()
    print(f"A process's first fit adds {cold:.1f} s to compile, or {warm:.1f} s once cached.")


if __name__ == "__main__":
    main()
