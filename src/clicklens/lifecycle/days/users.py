"""The days from which users' histories are taken."""

from datetime import date
from itertools import accumulate

from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.warehouse import Warehouse
from clicklens.warehouse.days.users import days_with_users


def days_of_users(warehouse: Warehouse, bounds: WindowBounds) -> dict[date, int]:
    """The window's newest days with users, and their views. Empty if personalisation is off."""
    limits = warehouse.context.settings.personalisation
    if not limits.enabled:
        return {}
    days = sorted(days_with_users(warehouse).intersection(bounds.days(warehouse)), reverse=True)
    views = {day: warehouse.totals(day).views for day in days}
    totals = zip(days, accumulate(views.values()), strict=True)
    return {day: views[day] for day, total in totals if total <= limits.max_views or day == days[0]}
