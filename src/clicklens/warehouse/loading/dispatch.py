"""Parse the files of one commit on several threads, and admit the results in order."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

import pyarrow as pa

from clicklens.settings import Settings
from clicklens.threads import cores
from clicklens.warehouse.job_history import JobStore
from clicklens.warehouse.loading.admission import Admission
from clicklens.warehouse.loading.parsing import Parser
from clicklens.warehouse.loading.small_files import Group, grouped, parse_group
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import LoadedFile

LARGE_BYTES = 200_000_000
"""Larger files are parsed one at a time: each uses every core, and two would spill to disk."""


def parse_all(
    builder: Builder,
    catalog: Catalog,
    admission: Admission,
    settings: Settings,
    report_progress: Callable[[int], None],
) -> list[pa.Table]:
    """Returns the events of forgotten users.

    The threads share one database, and so one memory limit and one pool of cores.
    """
    of_forgotten: list[pa.Table] = []
    one_at_a_time, jobs = threading.Lock(), JobStore(catalog)

    def parse(group: Group) -> dict[str, LoadedFile]:
        is_large = any(each.size > LARGE_BYTES for each in group)
        with one_at_a_time if is_large else nullcontext(), builder.connection.cursor() as cursor:
            parser = Parser(
                replace(builder, connection=cursor), jobs, settings, catalog.forgotten, of_forgotten
            )
            return parse_group(parser, group)

    pool = ThreadPoolExecutor(cores())
    try:
        for batch in admission.batches():
            files: dict[str, LoadedFile] = {}
            for parsed in pool.map(parse, grouped(batch)):
                files |= parsed
                report_progress(len(files))
            for arrival in batch:  # in path order, whichever file was parsed first
                if arrival.name in files:
                    admission.admit(arrival, files[arrival.name])
    finally:
        pool.shutdown(cancel_futures=True)
    return of_forgotten
