"""What is reported of a search model."""

from datetime import date

from clicklens.documents import Document, Figures


class ForwardValidation(Figures):
    """The last days of the window, as predicted by a model of the days before them."""

    first_day: date
    views: float
    clicks: float
    log_loss: float
    """In nats per view."""
    baseline_log_loss: float
    """That of the earlier days' click rate at each position."""
    gain: float
    """The share of the baseline's loss that the model removes."""
    gain_low: float
    gain_high: float
    predicted_over_observed: float
    new_ad_clicks: float
    """On ads that the earlier days did not show."""
    new_ad_predicted_clicks: float


class Relative(Figures):
    """The chance of a click at each of some values, over the mean chance."""

    name: str
    values: list[str]
    factors: list[float]


class EffectSummary(Figures):
    name: str
    values: int
    sigma: float


class SearchSummary(Document):
    FILE = "search-summary.json"

    first_day: date
    rows: int
    views: float
    clicks: float
    queries: int
    validation: ForwardValidation | None
    """None if the window has too few days or clicks to hold any out."""
    spreads: dict[str, float]
    """For each part of the logit, its deviation over the views."""
    effects: list[EffectSummary]
    by_age: Relative | None
    by_context: list[Relative]
