"""What every benchmark needs: medians, the cost of a whole command, and a Markdown table."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import psutil

CLICKLENS = (sys.executable, "-m", "clicklens")
SAMPLING_SECONDS = 0.1

Command = Sequence[str | os.PathLike[str]]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: float
    """The most memory resident at once, in the command and the processes it started."""
    stdout: str

    @property
    def peak_gb(self) -> float:
        return self.peak_bytes / 1e9


def median_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median wall-clock time of `work`. Call it once beforehand if it compiles anything."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def measure(command: Command, env: dict[str, str] | None = None) -> Cost:
    """Run a command once, with `env` added to the environment. It must succeed."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        before, started = os.times(), time.perf_counter()
        process = subprocess.Popen(
            command, stdout=stdout, stderr=stderr, env=os.environ | (env or {})
        )
        peak = _watch_memory(process)
        seconds, after = time.perf_counter() - started, os.times()
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(f"{command} failed:\n{stderr.read()}")
        user = after.children_user - before.children_user
        system = after.children_system - before.children_system
        return Cost(seconds, user + system, peak, stdout.read())


def median_cost(
    command: Command, repeats: int = 3, prepare: Callable[[], object] = lambda: None
) -> Cost:
    """Medians over several runs. `prepare` runs before each of them, off the clock."""
    costs = []
    for _ in range(repeats):
        prepare()
        costs.append(measure(command))
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.cpu_seconds for cost in costs),
        statistics.median(cost.peak_bytes for cost in costs),
        costs[-1].stdout,
    )


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, the first column to the left and the others to the right."""
    rule = ["---", *["---:"] * (len(header) - 1)]
    for row in (header, rule, *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def _watch_memory(process: subprocess.Popen[bytes]) -> int:
    """Wait for the process to end, and return the largest sampled size of its family."""
    parent, peak = psutil.Process(process.pid), 0
    waiter = threading.Thread(target=process.wait)
    waiter.start()
    while waiter.is_alive():
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [parent, *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        waiter.join(SAMPLING_SECONDS)
    return peak
