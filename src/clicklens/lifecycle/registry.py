"""The log of what was decided about models and days. The present state follows from it."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Literal

from clicklens.atomic import write_json
from clicklens.errors import ClicklensError
from clicklens.settings.section import Section
from clicklens.store.workspace import Workspace

FORMAT_VERSION = 1

Action = Literal["promoted", "accepted", "refused", "withheld", "rolled back", "released"]
"""`accepted` passed the gate for a day before the live model's; `withheld` was not allowed live."""


class Entry(Section):
    """A rollback names the model that it restores. A release names a day, or else ends a hold."""

    at: datetime
    action: Action
    model: str | None
    day: date | None
    reason: str

    @property
    def makes_live(self) -> bool:
        return self.action in ("promoted", "rolled back")


@dataclass(frozen=True)
class Registry:
    workspace: Workspace

    def entries(self) -> list[Entry]:
        path = self.workspace.registry
        if not path.exists():
            return []
        try:
            document = json.loads(path.read_bytes())
            if document["format_version"] > FORMAT_VERSION:
                raise ClicklensError(f"A newer clicklens wrote {path}. Upgrade.")
            return [Entry.model_validate(entry) for entry in document["entries"]]
        except (ValueError, KeyError, TypeError):
            raise ClicklensError(
                f"{path} is damaged. Restore it, or move it away and choose the live model with "
                "`clicklens models promote VERSION`."
            ) from None

    def lineage(self) -> list[Entry]:
        """The promotions that no rollback has undone. The last is the live model's."""
        promotions: list[Entry] = []
        for entry in self.entries():
            if entry.action == "promoted":
                promotions.append(entry)
            elif entry.action == "rolled back":
                promotions.pop()
        return promotions

    def live_entry(self) -> Entry | None:
        return next(reversed(self.lineage()), None)

    def live(self) -> str | None:
        """The live model's version."""
        entry = self.live_entry()
        return entry.model if entry else None

    def rolled_back_from(self) -> str | None:
        """The model that was live before, if a rollback made the last change."""
        changes = [entry for entry in self.entries() if entry.makes_live]
        return changes[-2].model if changes and changes[-1].action == "rolled back" else None

    def is_held(self) -> bool:
        """After a rollback, no run promotes until the release."""
        for entry in reversed(self.entries()):
            if entry.action == "rolled back" or (entry.action == "released" and not entry.day):
                return entry.action == "rolled back"
        return False

    def accepted_before(self, day: date) -> str | None:
        """The newest model of an earlier day that passed the gate and was not rolled back."""
        standing = set(self.lineage())
        by_day = {
            entry.day: entry.model
            for entry in self.entries()
            if entry.day and entry.day < day and (entry.action == "accepted" or entry in standing)
        }
        return by_day[max(by_day)] if by_day else None

    def released_days(self) -> set[date]:
        return {entry.day for entry in self.entries() if entry.action == "released" and entry.day}

    def record(self, action: Action, model: str | None, day: date | None, reason: str) -> None:
        """Add to the log. The caller holds the lock."""
        now = datetime.now(UTC).replace(microsecond=0)
        added = Entry(at=now, action=action, model=model, day=day, reason=reason)
        entries = [entry.model_dump(mode="json") for entry in (*self.entries(), added)]
        write_json(self.workspace.registry, {"format_version": FORMAT_VERSION, "entries": entries})

    def mark_rollback_unfinished(self, number: int) -> None:
        """Note that whoever asked for the log's entry `number`, from 1, has yet to see it done."""
        write_json(self.workspace.rollback_mark, number)

    def mark_rollback_finished(self) -> None:
        self.workspace.rollback_mark.unlink(missing_ok=True)

    def has_unfinished_rollback(self) -> bool:
        """Whether the last entry is a rollback whose command was killed."""
        mark, entries = self.workspace.rollback_mark, self.entries()
        is_marked = mark.exists() and mark.read_text().strip() == str(len(entries))
        return is_marked and entries[-1].action == "rolled back"
