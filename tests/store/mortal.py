"""Change a workspace in a process that dies at a chosen point: `mortal.py WORKSPACE STAGE POINT`.

Every file operation in the workspace is a point. At an even one the process gets `kill -9`. After
an odd one the system kills it amid its next write of any size, which leaves a torn file. With
point 0 it lives, and prints how many points there were. A name in place of the number kills it
as it is about to rename a file whose name starts so.
"""

import itertools
import os
import resource
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

from clicklens.context import Context
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.upkeep.forgetting import forget_user
from clicklens.settings.loading import load_settings
from clicklens.store.workspace import Workspace
from clicklens.warehouse import Warehouse, ingest, unload

OPERATIONS = {"open", "os.mkdir", "os.remove", "os.rename", "os.utime", "shutil.rmtree"}


class Killed(BaseException):
    pass


@contextmanager
def killed_after(operations, of=""):
    """Nothing is renamed or removed after that many such operations on names that end in `of`."""
    left = operations

    def mortal(function):
        def call(*paths, **options):
            nonlocal left
            if not left:
                raise Killed
            left -= str(paths[-1]).endswith(of)
            return function(*paths, **options)

        return call

    patches = {name: mortal(getattr(os, name)) for name in ("rename", "replace", "unlink")}
    with suppress(Killed), mock.patch.multiple(os, **patches):
        yield


def context_of(root):
    return Context(Workspace(root), load_settings(assignments=["cv.repeats=1"]))


def train(context):
    from clicklens.lifecycle.days.windows import WindowBounds
    from clicklens.lifecycle.stored import score_jobs
    from clicklens.tasks.ctr.prepare import prepare_window
    from clicklens.tasks.ctr.train import train_candidate

    warehouse = Warehouse.open(context)
    window = prepare_window(context, WindowBounds.of(warehouse, warehouse.days()[-1]))
    model = train_candidate(context, window).model
    return model, score_jobs(context, model, window.features, window.bounds.day)


def promote(context):
    from clicklens.lifecycle.publishing import by_hand

    by_hand.promote(context, read_state(context.workspace).decisions[0].model)


def rollback(context):
    from clicklens.lifecycle.publishing import by_hand

    by_hand.roll_back(context)


def refresh(context):
    from clicklens.lifecycle.upkeep.refreshing import refresh_board

    refresh_board(context)


STAGES = {
    "refresh": refresh,
    "ingest": ingest,
    "train": train,
    "promote": promote,
    "rollback": rollback,
    "unload": lambda context: unload(context, Path("views-staging.csv")),
    "forget": lambda context: forget_user(context, "ann.lee"),
}


def main(root, stage, point):
    fatal_point = int(point) if point.isdigit() else 0
    points = itertools.count(1)

    def watch(event, arguments):
        if event not in OPERATIONS or not str(arguments[0]).startswith(root):
            return
        if (
            event == "os.rename"
            and Path(arguments[0]).name.startswith(point)
            and not point.isdigit()
        ):
            os.kill(os.getpid(), signal.SIGKILL)
        if next(points) != fatal_point:
            return
        if fatal_point % 2 == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    # Python ignores this signal, and would get an error from the write instead.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    context = context_of(Path(root))
    with context.workspace.lock():
        sys.addaudithook(watch)
        STAGES[stage](context)
        passed = next(points) - 1
        if 0 < fatal_point <= passed:  # there was nothing more to write
            os.kill(os.getpid(), signal.SIGKILL)
    print(passed)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    main(sys.argv[1], sys.argv[2], sys.argv[3])
