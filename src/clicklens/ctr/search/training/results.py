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


class ApplicationSummary(Figures):
    """The factor of applications. In its `validation`, read clicks for views, and so on."""

    clicks: float
    applications: float
    same_day_share: float
    """The share of the applications that come on the day of their click."""
    validation: ForwardValidation | None
    spreads: dict[str, float]


class UserGain(Figures):
    """The share of the impersonal log loss that users' histories remove, on the held-out days."""

    gain: float
    gain_low: float
    gain_high: float


class UserSummary(Figures):
    users: int
    views: int
    """Those of the sample of users that had a past, and so were learned from."""
    known_share: float
    """Their share of all of those users' views."""
    clicks: UserGain | None
    applications: UserGain | None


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
    applications: ApplicationSummary | None = None
    users: UserSummary | None = None
