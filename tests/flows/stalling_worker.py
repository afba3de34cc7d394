"""A Dask worker's preload. The first worker to write a chosen kind of file stalls, to be killed.

STALL_AT is a pattern for the file's path. The worker writes its process id to the file STALLED.
"""

import os
import threading
from fnmatch import fnmatch
from pathlib import Path

from clicklens.atomic import sync
from clicklens.store import artifacts


def sync_or_stall(path):
    sync(path)
    if fnmatch(str(path), os.environ["STALL_AT"]):
        try:
            Path(os.environ["STALLED"]).symlink_to(str(os.getpid()))
        except FileExistsError:
            return
        threading.Event().wait()


def dask_setup(worker):
    artifacts.sync = sync_or_stall
