"""An ad's review in sentences, which the page and the terminal share."""

from clicklens.ranking.advice.reasons import Reason, spoken
from clicklens.ranking.advice.similar import Comparison
from clicklens.report.wording import count, listed
from clicklens.serving.explorer.review import Review, Standing, Trial

CAUTION = (
    "These are associations, not promises: the model has seen that ads like this get more or fewer "
    "clicks, and nobody has tested that a change causes it. An ad must stay true to the job."
)


def chance(value: float) -> str:
    return f"{value:.1%}" if value >= 0.01 else f"{value:.2%}"


def tone(of: Comparison) -> str:
    """Neutral while the typical rate is within what the ad's own may still turn out to be."""
    if of.typical_rate is None or of.low <= of.typical_rate <= of.high:
        return "neutral"
    return "good" if of.rate > of.typical_rate else "warning"


def verdict(of: Comparison) -> str:
    if of.typical_rate is None:
        return "There are too few other ads to compare this one with."
    others = "similar ads" if of.title_words else "the board's other ads"
    how = "more" if of.rate > of.typical_rate else "less"
    if tone(of) != "neutral":
        return f"This ad is clicked {how} often than {others}."
    if abs(of.rate / of.typical_rate - 1) < 0.1:
        return f"This ad is clicked about as often as {others}."
    return f"This ad seems to be clicked {how} often than {others}, but it is too early to be sure."


def comparison(of: Comparison) -> list[str]:
    lines = [f"Over all searches, about {chance(of.rate)} of the people who see it click on it."]
    if of.typical_rate is not None:
        which = "other open ads, as too few have a similar title"
        if of.title_words:
            which = f"other open ads with '{' '.join(of.title_words)}' in the title"
        lines.append(
            f"It was compared with the {of.similar_ads:,} {which}. A typical one gets "
            f"{chance(of.typical_rate)}, and this ad is ahead of {of.ahead_of:,} of them."
        )
    if not of.views:
        return [*lines, "It has not been shown lately, so its figure comes from what it says."]
    record = f"Lately it was shown {count(of.views, 'time')}, and got {count(of.clicks, 'click')}."
    return [*lines, f"{record} The rate allows for luck, and that low places often go unseen."]


def search(of: Review) -> str:
    told = ", ".join(f"{spoken(name)}: {value}" for name, value in of.context.items() if value)
    return f"the search '{of.query}'" + (f" ({told})" if told else "")


def standing(of: Review) -> list[str]:
    own = of.standing
    if not of.is_open:
        return ["This ad is closed, so no search finds it."]
    if not of.query:
        return ["Its title has no words. Name a search, to see where it stands."]
    if own.place is None:
        return [f"This ad is not found by {search(of)}: too few of those words are in it."]
    lines = [
        f"In {search(of)} it stands at place {place(own)}.",
        f"Of the people who see it there, about {chance(own.click_chance)} are expected to click"
        + (f", and {chance(own.application_chance)} to apply." if own.application_chance else "."),
    ]
    if of.bids_count:
        lines.append("It is sponsored, so its place among the sponsored ads also depends on bids.")
    return lines


def place(of: Standing) -> str:
    return f"{of.place:,} of {of.matches:,}"


def effect(of: Reason) -> str:
    return f"{'Helps' if of.helps else 'Hurts'} {of.strength}"


def outcome(before: Standing, of: Trial) -> str:
    after = of.standing
    told = f"Clicks would go from {chance(before.click_chance)} to {chance(after.click_chance)}"
    if after.application_chance and before.application_chance:
        told += f", and applications from {chance(before.application_chance)}"
        told += f" to {chance(after.application_chance)}"
    if after.place is None:
        return f"{told}. But this search would not find the ad."
    if before.place in (None, after.place):
        return f"{told}. It would {'stay' if before.place else 'stand'} at place {place(after)}."
    return f"{told}. It would move from place {before.place:,} to {place(after)}."


def fields(of: Trial) -> str:
    return listed(
        [f"the {spoken(n)} '{x}'" if x else f"no {spoken(n)}" for n, x in of.fields.items()]
    )


def without_suggestions(of: Review) -> str:
    if not of.standing.place:
        return "Changes are suggested only for a search that finds the ad."
    if not of.editable:
        return "An earlier release stored this ranker. Changes can be tried with a newer one."
    return "The model expects no clear gain from the changes that it tried."
