"""Hand the files of one commit to threads, and admit the results in order."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

from clicklens.settings import Settings
from clicklens.threads import cores
from clicklens.warehouse.admission import Admission
from clicklens.warehouse.building import Builder
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.entries import LoadedSource
from clicklens.warehouse.jobs import JobStore
from clicklens.warehouse.parsing import Parser
from clicklens.warehouse.small_files import Group, grouped, parse_group

LARGE_BYTES = 200_000_000
"""Larger files are parsed one at a time: each uses every core, and two would spill to disk."""


def parse_all(
    builder: Builder,
    catalog: Catalog,
    admission: Admission,
    settings: Settings,
    report_progress: Callable[[int], None],
) -> None:
    """Parse on threads that share one database, and so one memory limit and one pool of cores."""
    one_at_a_time, jobs = threading.Lock(), JobStore(catalog)

    def parse(group: Group) -> dict[str, LoadedSource]:
        is_large = any(each.size > LARGE_BYTES for each in group)
        with one_at_a_time if is_large else nullcontext(), builder.connection.cursor() as cursor:
            parser = Parser(replace(builder, connection=cursor), jobs, settings, catalog.forgotten)
            return parse_group(parser, group)

    pool = ThreadPoolExecutor(cores())
    try:
        for batch in admission.batches():
            sources: dict[str, LoadedSource] = {}
            for parsed in pool.map(parse, grouped(batch)):
                sources |= parsed
                report_progress(len(sources))
            for arrival in batch:  # in path order, whichever file was parsed first
                if arrival.name in sources:
                    admission.admit(arrival, sources[arrival.name])
    finally:
        pool.shutdown(cancel_futures=True)
