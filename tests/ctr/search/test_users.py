import duckdb
import numpy as np
import pyarrow as pa
import pytest

from clicklens.ctr.search.users.logs import gather_histories
from clicklens.ctr.search.users.pasts import APPLIED, CLICKED, MOST_EVENTS, Events, Pasts
from clicklens.ctr.search.users.profiles import UNIT, Profiles
from clicklens.ctr.search.users.tallies import tallies


def plain_tallies(ads, ad, events, seen):
    """For one view whose past is all of `events`."""
    total = 0
    for other, time, position, kind in zip(*events.fields, strict=True):
        age, same = events.time.max() - time, (ads.keys[ad] == ads.keys[other]) & (ads.keys[ad] > 0)
        fading, is_other = 0.5 ** (age / 86_400), not same[0]
        cosine = is_other * (ads.topics[ad] / UNIT) @ (ads.topics[other] / UNIT)
        numbers = is_other * (ads.numbers[ad] / UNIT) * (ads.numbers[other] / UNIT)
        near = max(cosine, 0) ** 2
        like = [1, age == 0, fading, same[0], *(same[1:] & is_other)]
        like += [is_other * max((ads.themes[ad] / UNIT) @ (ads.themes[other] / UNIT), 0)]
        like += [near, near**3, near * fading, cosine, *numbers]
        views, clicks = (kind != APPLIED) * seen[max(position, 1) - 1], kind == CLICKED
        click_rate, conversion = ads.rates[other]
        values = [clicks, views * click_rate, kind == APPLIED, clicks * conversion, views]
        total = total + np.outer(values, like)
    return total


def test_the_kernel_sums_each_views_own_earlier_events():
    random, seen = np.random.default_rng(0), np.array([1, 0.6, 0.3])
    keys = np.column_stack([1 + np.arange(12) // 2, random.integers(3, size=(12, 2))])
    vectors = (random.integers(-60, 60, (12, width)).astype(np.int8) for width in (4, 3, 2))
    ads = Profiles(keys.astype(np.uint32), *vectors, random.random((12, 2), np.float32))
    ad, hour, owner = (random.integers(most, size=80) for most in (12, 30, 3))
    position, kind = (random.integers(most, size=80).astype(np.uint8) for most in (4, 3))
    events = Events(ad, 3600.0 * hour, position, kind)
    shown, viewer = random.integers(12, size=40), np.repeat([0, 2, 2, 1, 7], 8)
    shown_at = 3600.0 * np.repeat([20, 10, 99, 0, 99], 8)

    pasts = Pasts.of(events, ads, owner, viewer, shown_at)
    past = ads.fields, pasts.events.fields
    found = tallies(ads.take(shown).fields, pasts.first, pasts.end, *past, seen, 5)
    for view in range(40):
        own = events.take((owner == viewer[view]) & (events.time < shown_at[view]))
        expected = plain_tallies(ads, shown[view], own, seen)
        np.testing.assert_allclose(found[..., view], expected, atol=1e-5)
    assert pasts.is_known.tolist() == [True] * 24 + [False] * 16


@pytest.mark.parametrize("user", ["ann", "Zoë 7"])
def test_histories_keep_a_persons_latest_events_and_no_crowds(user):
    with duckdb.connect() as connection:
        connection.execute(
            f"""create view user_views as select
                case when range < 600 then '{user}' when range < 3000 then 'everyone'
                else range::varchar end as user_id,
                'b' as job_id, to_timestamp(1e9 + range + 0.5) as shown_at, 500 as position,
                range = 599 as clicked, if(clicked, to_timestamp(2e9), null) as applied_at,
                null as day, null as query, null as context
            from range(4000)"""
        )
        histories = gather_histories(connection, pa.chunked_array([["a", "b"]]), salt="s")
    events, owner = histories.of_users(["nobody", "3999", "everyone", user])
    assert np.bincount(owner).tolist() == [0, 1, 0, MOST_EVENTS]
    assert events.time[[1, -2, -1]].tolist() == [1e9 + 102, 1e9 + 600, 2e9]
    assert events.kind[-2:].tolist() == [CLICKED, APPLIED] and set(events.ad) == {1}
