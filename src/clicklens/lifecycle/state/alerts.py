"""What a run warns of. An alert holds the facts, and makes its message when it is shown."""

import shlex
from abc import abstractmethod
from datetime import date
from pathlib import PurePath
from typing import Annotated, Final, Literal

from pydantic import Field

from clicklens.documents import Figures

HELD_BACK: Final = "held back"
REFUSED_FILE: Final = "refused file"


class Alert(Figures):
    kind: str
    is_fatal: bool = False
    """True if nothing may be trained or published on the run's window."""

    @property
    @abstractmethod
    def message(self) -> str:
        """What happened, and what to do about it."""

    @property
    def key(self) -> tuple[str, str | None]:
        """Two alerts of one day with the same key are the same alert, even if figures differ."""
        return self.kind, None

    def as_json(self) -> dict[str, str]:
        return {"kind": self.kind, "message": self.message}


class FileRefused(Alert):
    kind: Literal["refused file"] = REFUSED_FILE
    path: str
    error: str
    is_held: bool = False
    """It was read, but overlaps another file. The error then holds all the remedies."""

    @property
    def key(self) -> tuple[str, str | None]:
        return self.kind, self.path

    @property
    def message(self) -> str:
        if self.is_held:
            return self.error
        return (
            f"The file {PurePath(self.path).name} could not be loaded, so its rows are missing. "
            f"Pass this on to your engineer: {self.error} Mend the file, remove it, or ignore it "
            f"with `clicklens unload {shlex.quote(self.path)}`."
        )


class ClickFlood(Alert):
    kind: Literal["click flood"] = "click flood"
    day: date
    clicks: int
    flood_clicks: int
    flood_views: int
    flood_users: int

    @property
    def message(self) -> str:
        users = f"{self.flood_users:,} users" if self.flood_users > 1 else "one user"
        return (
            f"A click flood on {self.day}: {self.flood_clicks:,} of the {self.clicks:,} clicks and "
            f"{self.flood_views:,} views came from {users} with more activity than the floods "
            "settings allow. The model and the scores ignore them. To see who, query the tables "
            "clicks and views. To ignore a user for good, add the id to floods.blocked_users. If "
            "many visitors share the id, add it to floods.shared_ids."
        )


class ImpossibleRate(Alert):
    kind: Literal["impossible rate"] = "impossible rate"
    day: date | None = None
    """None if the figures are those of the whole window."""
    views: int
    clicks: int

    @property
    def message(self) -> str:
        where = f"On {self.day}" if self.day else "In the window"
        return (
            f"{where}, {self.clicks / self.views:.0%} of the views were clicked ({self.clicks:,} "
            f"of {self.views:,}), a click rate that no job board has. The usual cause is that the "
            "same events were loaded both as views and as clicks, or that the two were swapped: "
            "see `clicklens check FILE`. If the rate is real, raise gate.max_ctr."
        )


class UnjoinedIds(Alert):
    kind: Literal["job ids"] = "job ids"
    viewed_jobs: int
    unknown_jobs: int
    example_in_logs: str
    example_in_jobs: str
    differ_in_spelling: bool

    @property
    def message(self) -> str:
        remedy = (
            "Export both with the same spelling."
            if self.differ_in_spelling
            else "Name the right columns in columns_by_kind, or load the jobs that are missing."
        )
        return (
            f"The job ids do not join: {self.unknown_jobs:,} of the {self.viewed_jobs:,} jobs with "
            f"views are in no jobs file. The logs have ids such as {self.example_in_logs!r}, and "
            f"the jobs files such as {self.example_in_jobs!r}. {remedy}"
        )


class ScoresHeldBack(Alert):
    kind: Literal["held back"] = HELD_BACK
    day: date
    jobs: int
    published_jobs: int

    @property
    def message(self) -> str:
        return (
            f"The scores of {self.day} are held back: they cover only {self.jobs:,} jobs, down "
            f"from {self.published_jobs:,}. Check the jobs files and the setting window_days. If "
            "the jobs are really gone, run `clicklens models publish`."
        )


class QuotedAlert(Alert):
    """An alert that arrives in words, as the `alert` of a monitoring measure does."""

    segment: str | None = None
    text: str

    @property
    def key(self) -> tuple[str, str | None]:
        return self.kind, self.segment

    @property
    def message(self) -> str:
        return self.text


AnyAlert = Annotated[
    FileRefused | ClickFlood | ImpossibleRate | UnjoinedIds | ScoresHeldBack | QuotedAlert,
    Field(union_mode="left_to_right"),
]
