"""The days that `$day` stands for."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True)
class WantedDays:
    named: Collection[date]
    """The days that are being run. With none, the newest day is taken to be yesterday."""
    today: date
    window_days: int

    def with_window(self) -> list[date]:
        """Those days and the window before them, in order, and no day that is still to come."""
        yesterday = self.today - timedelta(1)
        first = min(self.named, default=yesterday) - timedelta(self.window_days - 1)
        last = min(max(self.named, default=yesterday), self.today)
        return [first + timedelta(number) for number in range((last - first).days + 1)]
