"""Hand the files of one commit to threads or to workers, and admit the results in order."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

from clicklens.settings import Settings
from clicklens.threads import cores
from clicklens.warehouse.admission import Admission
from clicklens.warehouse.arrivals import Arrival
from clicklens.warehouse.building import Builder
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.entries import LoadedSource, ParquetPart
from clicklens.warehouse.handover import Handover
from clicklens.warehouse.jobs import JobStore, adopt_texts
from clicklens.warehouse.parsing import Parser
from clicklens.warehouse.small_files import Group, grouped, parse_group

LARGE_BYTES = 200_000_000
"""Larger files are parsed one at a time: each uses every core, and two would spill to disk."""
CALL_BYTES, CALL_GROUPS = 32_000_000, 8
"""A worker is given small files together, up to both limits, to save each call's fixed cost."""

Sources = dict[str, LoadedSource]
"""By the names of their files."""


@dataclass(frozen=True)
class Parsed:
    """What a worker made of its files."""

    sources: Sources
    refusals: dict[str, str]
    texts: list[ParquetPart]


def parse_all(
    builder: Builder,
    catalog: Catalog,
    admission: Admission,
    settings: Settings,
    report_progress: Callable[[int], None],
    handover: Handover | None = None,
) -> None:
    """This process parses what workers leave: a file that they do not see, or see changed."""
    for batch in admission.batches():
        sources = _parse_on_workers(handover, builder, catalog, settings, batch) if handover else {}
        left = [each for each in batch if each.status == "pending" and each.name not in sources]
        sources |= _parse_on_threads(builder, catalog, settings, grouped(left), report_progress)
        for arrival in batch:  # in path order, whichever file was parsed first
            if arrival.name in sources:
                admission.admit(arrival, sources[arrival.name])


def _parse_on_threads(
    builder: Builder,
    catalog: Catalog,
    settings: Settings,
    groups: list[Group],
    report_progress: Callable[[int], None],
) -> Sources:
    """The threads share one database, and so one memory limit and one pool of cores."""
    one_at_a_time, jobs = threading.Lock(), JobStore(catalog)

    def parse(group: Group) -> Sources:
        is_large = any(each.size > LARGE_BYTES for each in group)
        with one_at_a_time if is_large else nullcontext(), builder.connection.cursor() as cursor:
            parser = Parser(replace(builder, connection=cursor), jobs, settings, catalog.forgotten)
            return parse_group(parser, group)

    sources: Sources = {}
    pool = ThreadPoolExecutor(cores())
    try:
        for parsed in pool.map(parse, groups):
            sources |= parsed
            report_progress(len(sources))
    finally:
        pool.shutdown(cancel_futures=True)
    return sources


def _parse_on_workers(
    handover: Handover, builder: Builder, catalog: Catalog, settings: Settings, batch: list[Arrival]
) -> Sources:
    works = [partial(_parse_as_worker, settings, groups) for groups in _calls(grouped(batch))]
    arrivals, sources = {arrival.name: arrival for arrival in batch}, Sources()
    results = handover.run("Parsing", builder, catalog, works)
    for parsed in results:
        # A worker may have seen a changing file's earlier stamp, in its cache of the file system.
        sources |= {name: s for name, s in parsed.sources.items() if arrivals[name].check_steady()}
        for name, message in parsed.refusals.items():
            arrivals[name].refuse(message)
    adopt_texts(builder, catalog, [part for parsed in results for part in parsed.texts])
    return sources


def _parse_as_worker(
    settings: Settings, groups: list[Group], builder: Builder, catalog: Catalog
) -> Parsed:
    groups = [list(map(copy, group)) for group in groups]  # parsing notes its outcome on them
    known = len(catalog.texts)
    sources = _parse_on_threads(builder, catalog, settings, groups, lambda parsed: None)
    refusals = {each.name: each.refusal for group in groups for each in group if each.refusal}
    return Parsed(sources, refusals, catalog.texts[known:])


def _calls(groups: list[Group]) -> Iterator[list[Group]]:
    call: list[Group] = []
    for group in groups:
        size = sum(arrival.size for each in [*call, group] for arrival in each)
        if call and (size > CALL_BYTES or len(call) == CALL_GROUPS):
            yield call
            call = []
        call.append(group)
    if call:
        yield call
