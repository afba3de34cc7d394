"""The days that stay out of training and of the posterior.

Nothing is remembered but a release. The rest follows from the settings and the warehouse, so a
day that is restated with sound figures comes back by itself.
"""

from datetime import date

from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.store.registry import Registry
from clicklens.store.tracking import find_faults, traffic_until
from clicklens.store.warehouse import Warehouse


def exclusions(context: Context, day: date | None = None) -> dict[date, str]:
    """Each excluded day with the reason, judged on the rows dated up to `day`, or on all."""
    settings = context.settings
    faults = find_faults(traffic_until(Warehouse.open(context), day), settings.monitoring)
    released = Registry(context.workspace).released_days()
    reasons = {
        broken: f"{fault} It stays out of training until its logs are restated, or you run "
        f"`clicklens models release --day {broken}`."
        for broken, fault in faults.items()
        if broken not in released
    }
    reasons |= {named: f"{named} is named in exclude_days." for named in settings.exclude_days}
    return {each: reasons[each] for each in sorted(reasons) if each <= (day or each)}


def excluded_days(context: Context, day: date | None = None) -> set[date]:
    return set(exclusions(context, day))


def release_day(context: Context, day: date) -> None:
    """Let a day back in whose tracking alert was a false one. The caller holds the lock."""
    if day in context.settings.exclude_days:
        raise ClicklensError(f"{day} is named in the setting exclude_days. Remove it there.")
    # Later days may have cleared it, while a run for the day itself still keeps it out.
    if day not in excluded_days(context) | excluded_days(context, day):
        raise ClicklensError(f"{day} is not kept out of training. See `clicklens status`.")
    Registry(context.workspace).record("released", None, day, "Released by hand.")
