"""Shrunken effects: a weight for each employer, ad, query, pair of them, and so on.

Each kind of effect has a normal prior about zero, whose deviation is learned from the logs. A value
that was never seen has the effect zero, and the prior's uncertainty.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from clicklens.ctr.ad.model.parts import EMPLOYER, RECORD, WORDING
from clicklens.ctr.arrays import Floats
from clicklens.ctr.packing import storable
from clicklens.ctr.search.model import traits
from clicklens.ctr.search.model.features import AGE, FIT, POSITION, SearchFeatures
from clicklens.ctr.text.words import Keys
from clicklens.threads import lazy_kernel

RECORD_FOR_QUERY, QUERY, DAY, NEARNESS = "record for this query", "query", "day", "nearness"


@storable("effect_kind")
@dataclass(frozen=True)
class EffectKind:
    traits: list[str]
    """One trait, or two: then each pair of their values has an effect."""
    part: str
    """The part of the logit to which it belongs."""
    depends_on: Literal["ad", "search", "both"] = "both"

    @property
    def name(self) -> str:
        return " × ".join(self.traits)

    @property
    def first_sigma(self) -> float:
        """Where the search for its deviation starts. Most pairs of traits do not matter."""
        if self.traits in (["job"], ["title word"]):  # each could take over the other's part
            return 0.11
        return 0.06 if len(self.traits) > 1 and self.part != RECORD_FOR_QUERY else 0.2

    def lies_within(self, wider: "EffectKind") -> bool:
        """Whether this kind is nested in `wider`, as an ad is in its employer, or nearly so."""
        known = set(self.traits)
        if "title word" in known:  # a view has several
            return False
        if known & {"job", "ad"}:
            known |= {"job", "ad", "title", *filter(traits.is_column, wider.traits)}
        if "title" in known:
            known.add("title word")
        if {"title", "query"} <= known:
            known |= {"fit", "fit by field"}
        return known >= set(wider.traits)

    def keys(self, found: Mapping[str, Keys]) -> Keys:
        first, *others = (found[trait] for trait in self.traits)
        return first * others[0] if others else first


@storable("effects")
@dataclass(frozen=True)
class Effects:
    """The effects of one kind: the mean and the variance of each one's posterior."""

    kind: EffectKind
    sigma: float
    known: Keys
    means: Floats
    variances: Floats
    unknown_mean: float
    unknown_variance: float

    def add_to(self, logits: Floats, variances: Floats, found: Mapping[str, Keys]) -> None:
        """Add each row's effect, and its variance."""
        unknown = float(self.unknown_mean), float(self.unknown_variance)
        keys = self.kind.keys(found)
        _add(logits, variances, keys, self.known, self.means, self.variances, *unknown)


@lazy_kernel
def _add(
    logits: Floats,
    totals: Floats,
    keys: Keys,
    known: Keys,
    means: Floats,
    variances: Floats,
    unknown_mean: float,
    unknown_variance: float,
) -> None:
    """`keys` has a row for each logit, or one for all."""
    for column in range(keys.shape[1]):
        mean = variance = 0.0
        for row in range(len(logits)):
            if row < len(keys) and (row == 0 or keys[row, column] != keys[row - 1, column]):
                key, place, left = keys[row, column], 0, len(known)
                while left > 1:  # a binary search with no branch for the processor to guess
                    place += left // 2 * (known[place + left // 2] <= key)
                    left -= left // 2
                mean, variance = unknown_mean, unknown_variance * (key > 0)
                if len(known) and known[place] == key:
                    mean, variance = means[place], variances[place]
            logits[row] += mean
            totals[row] += variance


def effect_kinds(features: SearchFeatures, inherited: Collection[str]) -> list[EffectKind]:
    """Every kind that may matter, narrow ones first. The fit drops pairs that do not.

    The employer and the reposts have no effects if the ad model's records of them are `inherited`.
    """
    columns = [name for name in dict.fromkeys(features.categories) if name != "employer"]
    numbers = [(traits.column(number.name), number.name) for number in features.numbers]
    reposts, employer = (
        [EffectKind([trait], part, "ad")] * (part not in inherited)
        for trait, part in [("ad", RECORD), (traits.column("employer"), EMPLOYER)]
    )
    kinds = [
        EffectKind(["ad", "position"], POSITION),
        EffectKind(["ad", "query"], RECORD_FOR_QUERY),
        EffectKind(["job"], RECORD, "ad"),
        *reposts,
        EffectKind(["query", "title"], FIT),
        EffectKind(["query", "title word"], FIT),
        *(EffectKind(["query", traits.column(name)], FIT) for name in columns),
        *(EffectKind(["query", trait], name) for trait, name in numbers),
        # The ad model cannot tell a title word's appeal from its fit to the usual queries.
        EffectKind(["title word"], WORDING, "ad"),
        *employer,
        *(EffectKind([traits.column(name)], name, "ad") for name in columns),
        *(EffectKind(["fit", trait], name) for trait, name in [*numbers, ("age", AGE)]),
        EffectKind(["fit by field"], FIT),
    ]
    for name in features.context_columns:
        kinds += _in_context(name, [*numbers, *((traits.column(c), c) for c in columns)])
    if features.places:
        others = [traits.column(name) for name in columns if name not in features.places]
        kinds += [EffectKind(["same place", trait], NEARNESS) for trait in others]
        kinds.append(EffectKind(["same place"], NEARNESS))
    shared = [(traits.context(name), name) for name in features.context_columns]
    shared = [("query", QUERY), ("day", DAY), ("weekday", DAY), *shared]
    return [
        *kinds,
        EffectKind(["query", "depth"], POSITION),
        EffectKind(["position"], POSITION),
        *(EffectKind([trait], part, "search") for trait, part in shared),
    ]


def _in_context(name: str, attributes: Sequence[tuple[str, str]]) -> list[EffectKind]:
    """How a context, such as the device, changes what the rest is worth."""
    others = [*attributes, ("fit", FIT), ("age", AGE), ("depth", POSITION)]
    return [EffectKind([traits.context(name), trait], part) for trait, part in others]
