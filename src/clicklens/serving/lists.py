"""From the user of a call to the jobs that they may like."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from clicklens.ctr.arrays import Ints
from clicklens.ranking.ad_index import AdIndex
from clicklens.ranking.ads import RatedAds
from clicklens.ranking.applicants import Applicants
from clicklens.ranking.lists import JobList, OpenAds
from clicklens.ranking.search import Search
from clicklens.serving.users import Users
from clicklens.settings import Settings
from clicklens.threads import cores

_LISTED_AT_ONCE = 1280  # ads


@dataclass(frozen=True)
class Lists:
    """The lists among the board's open ads and the `given` ones."""

    index: AdIndex
    users: Users
    applicants: Applicants | None
    settings: Settings
    open_ads: OpenAds
    given: RatedAds | None = None

    def of_user(
        self, user_id: str | None, history: Any, context: Mapping[str, str | None], top: int
    ) -> JobList:
        index, given, rows = self.index, self.given, self.users.own_rows(user_id, history)
        opened = [row.job_id for row in rows if row.is_clicked or row.is_applied]
        # An ad that is given may have been changed since. Reposts of either text are left out.
        done = [
            index.listings(one.ads).keys.take(one.rows).identities
            for one in (
                [*index.select(opened, given), *index.select(opened, None)] if opened else ()
            )
        ]
        past = self.users.of_search(user_id, rows, given)
        search = Search("", given=given, context=context, top=top, past=past)
        *_, listed = self.open_ads.lists_for(search, [np.hstack([self._applied(user_id), *done])])
        return listed

    def of_users(self, ids: Sequence[str], top: int, columns: Sequence[str]) -> Iterator[pa.Table]:
        """The same lists in batches, with `user` as a place in `ids`, `rank` and these columns."""
        size = max(_LISTED_AT_ONCE // top, 1)

        def tables(start: int) -> list[pa.Table]:
            batch = ids[start : start + size]
            past = self.users.of_people(batch, self.given)
            search = Search("", given=self.given, top=top, past=past)
            return [
                pa.table({"user": start + one.users, "rank": one.ranks} | one.columns(columns))
                for one in self.open_ads.lists_for(search, list(map(self._applied, batch)))
                if len(one.users)
            ]

        with ThreadPoolExecutor(cores()) as pool:
            for batch in pool.map(tables, range(0, len(ids), size)):
                yield from batch

    def _applied(self, user_id: str | None) -> Ints:
        person = self.users.person(user_id)
        if person and self.applicants and self.settings.personalisation.enabled:
            return self.applicants.of_user(person)
        return np.zeros((2, 0), np.uint32)
