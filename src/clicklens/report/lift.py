"""What the model's order has won, as every page and command says it."""

from datetime import date, timedelta

from clicklens.evidence.headline import Headline
from clicklens.evidence.wording import no_lift_yet
from clicklens.lifecycle.status.summary import Status
from clicklens.report.page import Callout, Fact, tone_of


def lift_callout(headline: Headline | None, model_day: date) -> Callout:
    """`model_day` is the last day that the live model has learned from."""
    first, *others = headline.summary if headline else no_lift_yet(model_day)
    if not (headline and headline.kind):
        return Callout(first, "neutral", others)
    side = -1 if headline.worse_since else next(iter(headline.lifts.values())).side
    return Callout(first, tone_of(side), others)


def live_lift(status: Status) -> Callout | None:
    """The newest lift, and whether it is the live model's. None on a board without either."""
    headline = status.headline
    if not (day := status.live_model_day or (headline.day if headline else None)):
        return None
    callout = lift_callout(headline, day)
    if not (status.live_model and headline and headline.kind):
        return callout
    whose = f"These figures are about {_whose(headline, status.live_model)}."
    if day >= headline.day and headline.about != f"model {status.live_model}":
        whose += (
            " The live model is newer. What it wins will start to show once the logs of "
            f"{day + timedelta(1)} have been run."
        )
    return Callout(callout.text, callout.tone, [*callout.details, whose])


def lift_facts(status: Status) -> tuple[Fact, ...]:
    if not (headline := status.headline):
        return ()
    whose = _whose(headline, status.live_model, earlier="an earlier model")
    return tuple(
        Fact(
            f"{what.capitalize()}, {headline.kind}",
            f"{figure.lift:+z{figure.percent_format}}",
            f"with {whose}{'' if figure.side else '; could be chance'}",
        )
        for what, figure in headline.lifts.items()
    )


def _whose(headline: Headline, live: str | None, earlier: str = "") -> str:
    about = str(headline.about)
    if about == f"model {live}":
        return "the live model"
    return (earlier or f"the earlier {about}") if about.startswith("model ") else about
