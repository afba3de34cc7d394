"""From the users and the `history` of a call to the past of each of its views."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from clicklens.ctr.data.record import DEEPEST_POSITION
from clicklens.ctr.search.users.histories import Histories
from clicklens.ctr.search.users.pasts import APPLIED, CLICKED, PASSED, Events, Pasts
from clicklens.errors import InvalidField
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.ads import RatedAds
from clicklens.ranking.users import Asked, Recent, pasts_of
from clicklens.reading.frames import HistoryRow, IdRepair, history_from_frame, viewers_from_frame
from clicklens.settings import Settings


@dataclass(frozen=True)
class Users:
    index: AdIndex
    histories: Histories | None
    settings: Settings
    repair_id: IdRepair

    def person(self, user_id: str | None) -> str | None:
        """None for an id that stands for many people."""
        return None if user_id is None or user_id.lower() in self._shared_ids else user_id

    def repair_user(self, number: str) -> str:
        return self.histories.id_of_number(number) if self.histories else number

    def own_rows(self, user_id: str | None, history: Any) -> list[HistoryRow]:
        """The searcher's rows of `history`. If no `user_id` is given, they may say who searches."""
        rows = self._read(history)
        users = {user_id} if user_id else {row.user_id for row in rows} - {None} or {None}
        if len(users) > 1:
            raise InvalidField(("history",), "is of several users. Say in user_id who searches")
        return self._rows_of(users, rows)

    def of_search(self, user_id: str | None, history: Any, given: RatedAds | None) -> Pasts | None:
        rows = self.own_rows(user_id, history)
        return self.of_people([user_id], given, rows) if rows or user_id else None

    def of_views(
        self, views: Any, shown: list[Selection], history: Any, given: RatedAds | None
    ) -> Pasts | None:
        rows = self._read(history)
        if not self._is_personal:
            return None
        users, times = viewers_from_frame(views, self.settings, self.repair_user)
        number = {one: at for at, one in enumerate(dict.fromkeys(users))}
        if len(number) > 1 and {row.user_id for row in rows} == {None}:
            raise InvalidField(("history",), "needs a user_id, as the views are of several users")
        viewer = np.array([number[one] for one in users], int)
        asked = Asked(viewer, np.array([one or _NOW for one in times]), shown)
        return self.of_people([*number], given, self._rows_of(number, rows), asked)

    def of_people(
        self,
        users: Sequence[str | None],
        given: RatedAds | None,
        rows: Sequence[HistoryRow] = (),
        asked: Asked | None = None,
    ) -> Pasts | None:
        """By default one view for each user, made now. `rows` are theirs, beside the logs'."""
        if not self._is_personal:
            return None
        ids, recent = [self.person(one) or "" for one in users], self._recent(rows, users)
        asked = asked or Asked(np.arange(len(ids)), np.array([_NOW]))
        return pasts_of(self.index, self.histories, given, ids, recent, asked, self._just_now)

    def _rows_of(self, users: Collection[str | None], rows: list[HistoryRow]) -> list[HistoryRow]:
        """A row without a user is the one viewer's, unless other rows name someone else."""
        people = set(map(self.person, users)) - {None}
        if len(users) == 1 and {row.user_id for row in rows} - {None} <= people:
            return rows
        return [row for row in rows if row.user_id in people]

    def _read(self, history: Any) -> list[HistoryRow]:
        if history is None or (
            isinstance(history, list) and history[:1] and isinstance(history[0], HistoryRow)
        ):
            return history or []
        return history_from_frame(history, self.settings, self.repair_id, self.repair_user)

    def _recent(self, rows: Sequence[HistoryRow], users: Sequence[str | None]) -> Recent | None:
        """An application is a click too, and then an event of its own."""
        number = {one: at for at, one in enumerate(users)}
        events = [
            (
                row.job_id,
                number.get(row.user_id, 0),
                row.seconds or self._just_now,
                row.position or 0,
                kind,
            )
            for row in rows
            for kind in (
                (CLICKED, APPLIED) if row.is_applied else (CLICKED if row.is_clicked else PASSED,)
            )
        ]
        if not events:
            return None
        ids, owner, times, positions, kinds = zip(*events, strict=True)
        position = np.minimum(positions, DEEPEST_POSITION).astype(np.uint8)
        found = Events(
            np.zeros(len(ids), np.int32), np.array(times), position, np.array(kinds, np.uint8)
        )
        return Recent(list(ids), found, np.array(owner))

    @cached_property
    def _is_personal(self) -> bool:
        model = self.index.search_model
        return bool(model and model.users and self.settings.personalisation.enabled)

    @cached_property
    def _shared_ids(self) -> set[str]:
        return {one.lower() for one in self.settings.floods.shared_ids}

    @cached_property
    def _just_now(self) -> float:
        """The time of a row that has none: the end of what was published."""
        midnight = datetime.combine(self.index.next_day, time(), ZoneInfo(self.settings.timezone))
        latest = self.histories and (self.histories.later or self.histories)
        last_event = (
            float(latest.events.time.max(initial=0)) if latest and self.index.overlay else 0
        )
        return max(midnight.timestamp() - 0.001, last_event + 0.001)


_NOW = 2.0**40  # later than any event
