"""Notes, warnings and progress bars, all on standard error.

Markup is off, so a job title or a path with brackets prints as it is.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress

from clicklens.printable import PlainConsole
from clicklens.progress import Progress

stderr = PlainConsole(stderr=True, soft_wrap=True)

log = logging.getLogger(__name__)
"""Gets each note and warning too. A flow adds a handler that sends them to Prefect's UI."""
log.setLevel(logging.INFO)
log.addHandler(logging.NullHandler())
log.propagate = False

# Tasks on several threads share one display: a terminal can hold only one.
_bars = rich.progress.Progress(
    rich.progress.TextColumn("{task.description}", markup=False),
    rich.progress.BarColumn(),
    rich.progress.MofNCompleteColumn(),
    rich.progress.TimeElapsedColumn(),
    console=stderr,
    transient=True,
    redirect_stdout=False,
    disable=not stderr.is_terminal,
)
_bars_lock = threading.Lock()


def note(text: str) -> None:
    stderr.print(text)
    log.info(text)


def warn(text: str) -> None:
    stderr.print(f"Warning: {text}", style="yellow")
    log.warning(text)


@contextmanager
def progress_bar(text: str) -> Iterator[Progress]:
    """Show a bar on a terminal while the block runs, and yield the callback that moves it."""
    with _bars_lock:
        _bars.start()
        bar = _bars.add_task(text, total=None)
    try:
        yield lambda done, total: _bars.update(bar, completed=done, total=total)
    finally:
        with _bars_lock:
            _bars.remove_task(bar)
            if not _bars.tasks and not _bars.disable:
                _bars.stop()
