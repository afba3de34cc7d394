"""The order that a stored model would have served on a day's logged pages.

Ads' records and users' histories are as they stood at the end of the day before, as in the ranker
that would have been published then.
"""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pyarrow as pa

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.parts import logit_parts
from clicklens.ctr.arrays import Floats
from clicklens.ctr.monitoring.samples import ShownAds, listed_jobs
from clicklens.ctr.search.matching.index import WordIndex
from clicklens.ctr.search.model.search_model import SearchModel
from clicklens.ctr.search.users.logs import gather_histories
from clicklens.ctr.search.users.pasts import Pasts
from clicklens.ctr.search.views import Labels, Views
from clicklens.evidence.pages import Pages, moved_positions
from clicklens.lifecycle.days.users import days_of_users
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.stored import load_ad_model, load_search_model
from clicklens.ranking.ads import bids_of
from clicklens.ranking.order import in_order
from clicklens.ranking.relevance import relevance_of_views
from clicklens.ranking.search import merits_by_relevance, needs_relevance
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse
from clicklens.warehouse.days.users import user_views


def as_served(warehouse: Warehouse, model: Artifact, rows: pa.Table) -> Pages:
    """The rows of ctr/sampled_pages.sql, in this model's order under today's settings."""
    ad_model, search = load_ad_model(model), load_search_model(model)
    rules, day = warehouse.context.settings.ranking, rows["day"][0].as_py()
    before = WindowBounds.of(warehouse, day - timedelta(1))
    with warehouse.window(day, 1) as connection:
        shown = ShownAds.of(rows, connection, warehouse.context.workspace.cache)

    conversion = None
    if search:
        chance, *others = _chances_if_seen(warehouse, before, ad_model, search, shown)
        conversion = others[0] if others else None
    if not search or rules.formula == "relevance":
        record = before.record_of(warehouse, shown.jobs)
        chance = ad_model.update(ad_model.predict(shown.jobs), record).mean[shown.ad]
    merits = [chance]
    if needs_relevance(search, rules):
        relevance = relevance_of_views(shown.jobs, shown.ad, Labels.of(rows["query"]))
        merits = merits_by_relevance(relevance, chance)

    names = "page", "visitor", "weight", "position", "clicked", "applied"
    page, user, weight, position, is_clicked, is_applied = (rows[n].to_numpy() for n in names)
    bids = bids_of(shown.jobs)[shown.ad]
    moved = moved_positions(position, in_order(page, merits, bids, rules, conversion))
    return Pages(page, user, weight, position, is_clicked, is_applied, bids, chance, moved)


def _chances_if_seen(
    warehouse: Warehouse,
    before: WindowBounds,
    ad_model: AdModel,
    search: SearchModel,
    shown: ShownAds,
) -> Floats:
    """Factors x rows, for each row's own user."""
    views = Views.of_table(shown.rows.drop_columns("position"), shown.ad, search.context_columns)
    index = WordIndex.of(shown.jobs, only=views.words())
    ads = search.prepare(shown.jobs, logit_parts(ad_model, shown.jobs), index)
    users = Labels.of(shown.rows["user_id"])
    return search.chances(ads, views, _pasts(warehouse, before, ad_model, search, users))


def _pasts(
    warehouse: Warehouse,
    before: WindowBounds,
    ad_model: AdModel,
    search: SearchModel,
    users: Labels,
) -> Pasts | None:
    """The past of each row's user. None if the order is not personal."""
    if not (search.users and any(users.values) and (days := days_of_users(warehouse, before))):
        return None
    with before.open(warehouse) as window:
        board = window.sql("select job_id from window_versions order by job_id").to_arrow_table()
    with user_views(warehouse, days, before.day) as connection:
        histories = gather_histories(connection, board["job_id"], salt="")
    events, owner = histories.of_users(users.values)
    if not len(events):
        return None
    met, ad = np.unique(events.ad, return_inverse=True)
    with before.open(warehouse) as window:
        jobs = listed_jobs(board.take(met), window, warehouse.context.workspace.cache)
    ads = search.prepare(jobs, logit_parts(ad_model, jobs), WordIndex.of(jobs, only=[]))
    assert ads.profiles
    after_all = np.full(len(users.codes), events.time.max() + 1.0)
    return Pasts.of(replace(events, ad=ad), ads.profiles, owner, users.codes, after_all)
