"""Parse a file into parts. Nothing here depends on other files, so many can run at once."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import pyarrow as pa

from clicklens.errors import ClicklensError
from clicklens.reading import PARTITION, Log, Report, date_in_name, find_context, read_log
from clicklens.settings import Settings
from clicklens.warehouse.days.stand_ins import KEYS
from clicklens.warehouse.erasing import unless_forgotten, without_forgotten
from clicklens.warehouse.job_history import JobStore
from clicklens.warehouse.loading.arrivals import Arrival
from clicklens.warehouse.loading.context_columns import HAS_CONTEXT, stored_context
from clicklens.warehouse.loading.counts import define_counts, extraction_warnings
from clicklens.warehouse.loading.rereading import reading_digest
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.entries import Accounting, DayRows, LoadedFile
from clicklens.warehouse.storage.forgotten import ForgottenUsers
from clicklens.warehouse.storage.parts import SHAPES

MAIN_DAY_SHARE = 0.9
"""A file with this share of its rows on one day is that day's log. The others are strays."""


@dataclass(frozen=True)
class Parser:
    builder: Builder
    jobs: JobStore
    settings: Settings
    forgotten: ForgottenUsers | None
    of_forgotten: list[pa.Table]
    """Collects the events of forgotten users, for `note_late_floods`."""

    @cached_property
    def _read_with(self) -> str:
        return reading_digest(self.settings)

    def parse(self, arrival: Arrival) -> LoadedFile | None:
        """The parsed file, or None with the reason noted on the arrival."""
        try:
            log = read_log(self.builder.connection, arrival.path, self.settings, arrival.kind)
        except ClicklensError as error:
            arrival.refuse(self._masked([str(error)])[0])
            return None
        if not arrival.check_unchanged():
            return None
        figures = {name: getattr(log.report, name) for name in Accounting.model_fields}
        return self.store(log, [arrival], [Accounting(**figures)])[0]

    def store(
        self, log: Log, arrivals: list[Arrival], accounts: list[Accounting]
    ) -> list[LoadedFile]:
        """Write the log's parts. If it joins several files, the table `members` says where."""
        files = [
            self._describe(log, arrival, account)
            for arrival, account in zip(arrivals, accounts, strict=True)
        ]
        folder = self.builder.subfolder(files[0].hash)
        if log.report.rejected:
            self._store_rejects(log, files[0], folder)
        for kind, rows in log.tables.items():
            if kind == "jobs":
                self.jobs.add(self.builder, rows, files[0], folder)
                continue
            if kind == "counts":
                rows, breakdown = "count_part", define_counts(self.builder, log, self.settings)
                files[0].notes += extraction_warnings(self.builder, log.report)
                for file in files:
                    file.breakdown = breakdown
            self._store_days(kind, rows, files, f"{folder}/{kind}")
        for file in files:
            file.delivered_days = _delivered_days(file)
            if file.accounting.loaded and not file.jobs:
                file.named_day = None
        return files

    def partitions_read(self, report: Report, arrival: Arrival) -> dict[str, str]:
        """The file's partitions that bear on its rows. Events keep only fields and context."""
        keeps_all, context = report.kind in ("counts", "jobs"), self._context(report).values()

        def is_read(name: str) -> bool:
            if (header := name + PARTITION) in report.other_columns:
                return keeps_all or header in context
            return any(header in used for used in report.columns.values())

        return {name: value for name, value in arrival.partitions.items() if is_read(name)}

    def _context(self, report: Report) -> dict[str, str]:
        """The header of each column that is kept as context."""
        wanted = stored_context(self.settings) if report.kind in HAS_CONTEXT else ()
        return find_context(report.other_columns, wanted)

    def _describe(self, log: Log, arrival: Arrival, accounting: Accounting) -> LoadedFile:
        assert arrival.hash is not None
        report = log.report
        return LoadedFile(
            hash=arrival.hash,
            kind=log.kind,
            paths=[arrival.name],
            read_with=self._read_with,
            file_day=date_in_name(arrival.path) or report.built_on,
            publisher=report.publisher,
            named_day=date_in_name(arrival.path),
            partitions=self.partitions_read(report, arrival),
            accounting=accounting,
            notes=self._masked(report.notes),
            reasons=report.reasons,
            other_columns=report.other_columns,
            context_columns=list(self._context(report)),
            has_click_flags=log.kind == "views" and "clicked" in report.columns,
            has_application_column=bool(report.columns.keys() & {"applied", "applications"}),
            has_variants="variant" in report.columns,
        )

    def _store_rejects(self, log: Log, file: LoadedFile, folder: str) -> None:
        self.builder.set(file=file.paths[0])
        rejects = f"(select getvariable('file') as file, * from {log.rejects} order by line)"
        rejects = without_forgotten(self.builder, rejects, self.forgotten)
        file.rejects = self.builder.write(rejects, "rejects", f"{folder}/rejects")

    def _store_days(self, kind: str, rows: str, files: list[LoadedFile], folder: str) -> None:
        members = "asof join members on line >= first_line"
        placed = (
            f"from {rows} {members}" if len(files) > 1 else f"select *, 0 as member from {rows}"
        )
        stored = {
            "context": "if(cardinality(context) > 0, to_json(context), null)",
            "user_id": unless_forgotten(self.builder, self.forgotten),
        }
        if self.forgotten and kind in KEYS:
            clicked = "clicked" if kind == "views" else "true as clicked"
            events = f"""select day, '{kind}' as kind, {KEYS[kind]}, user_id, {clicked} from {rows}
                where user_id is not null and {stored["user_id"]} is null"""
            self.of_forgotten.append(self.builder.connection.sql(events).to_arrow_table())
        replaced = [f"{sql} as {name}" for name, sql in stored.items() if name in SHAPES[kind]]
        self.builder.view(
            "stored_rows", f"select * replace ({', '.join(replaced)}) from ({placed})"
        )
        users = "count(user_id) > 0" if "user_id" in SHAPES[kind] else "null"
        listed = "count(*) filter (is_listed)" if kind == "views" else "0"
        counts = f"count(*), {users}, {listed}"
        by_day = f"select member, day, {counts} from ({placed}) group by all order by all"
        sizes = self.builder.connection.execute(by_day).fetchall()
        if days := sorted({day for _, day, *_ in sizes}):
            parts = self.builder.write_days("stored_rows", kind, folder, days)
            for member, day, size, has_users, in_lists in sizes:
                logged = DayRows(kind=kind, day=day, rows=size, part=parts[day], member=member)
                logged.has_users, logged.listed = has_users, in_lists
                files[member].logged.append(logged)

    def _masked(self, texts: list[str]) -> list[str]:
        return self.forgotten.masked(texts) if self.forgotten else list(texts)


def _delivered_days(file: LoadedFile) -> list[date]:
    days = file.days
    if not days:
        return [file.named_day] if file.named_day and not file.jobs else []
    [(main_day, rows)] = days.most_common(1)
    if rows >= MAIN_DAY_SHARE * days.total():
        # Counts for earlier days are corrections, and good for those days.
        return (
            sorted(day for day in days if day <= main_day) if file.kind == "counts" else [main_day]
        )
    span = (max(days) - min(days)).days + 1
    if (
        file.kind in ("clicks", "applications") and 2 * len(days) > span
    ):  # a day between may have had none
        return [min(days) + timedelta(later) for later in range(span)]
    return sorted(days)
