"""A stranger's chances for very many ads in one search, roughly, at a few nanoseconds an ad.

    rough logit = the ad's stored parts + a term for each group that the ad is in

Ads are grouped in several ways: by how they hold the query's words, by their day of posting, and by
each attribute. The model itself gives a group's term, for one ad of the group. Effects that depend
on the ad or its title, or on two groupings at once, are left out.
"""

from dataclasses import replace

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.search.matching.keys import Groups
from clicklens.ctr.search.model import traits
from clicklens.ctr.search.model.features import AGE, FIT, VIEW_PARTS
from clicklens.ctr.search.model.search_model import PreparedAds, SearchModel
from clicklens.ctr.search.views import Views
from clicklens.threads import lazy_kernel

_OF_MEASURES = {FIT: ["fit", "fit by field"], AGE: ["age"]}


def rough_chances(
    model: SearchModel,
    ads: PreparedAds,
    views: Views,
    by_words: Groups,
    goal: str,
    luck: Floats | None = None,
) -> Floats:
    """The factors that the goal needs x views. `by_words` is the `WordIndex.alike` of the ads."""
    features, described = model.features, ads.described
    factors = model.factors[: 1 if goal == "clicks" else None]
    keys, shared = (
        described.traits(slice(None)),
        traits.of_searches(views, features.context_columns),
    )
    left = [list(factor.view_effects) for factor in factors]

    def terms(name: str, examples: Ints) -> Floats:
        """Factors x groups. An effect counts once, in the first grouping that has its traits."""
        own, logits = replace(views, ad=examples), np.zeros((len(left), len(examples)))
        if name in _OF_MEASURES:
            measures, found = features.of_views(described, own)
            found = {trait: found[trait] for trait in _OF_MEASURES[name]}
            measures[:, np.array(VIEW_PARTS) != name] = np.nan
            for factor, logit in zip(factors, logits, strict=True):
                factor.add_measures(logit, measures)
        elif name == "place word":
            found = {"same place": traits.same_place(keys[name][examples], own)}
        else:
            found = {name: keys[name][examples]}
        found |= shared
        for kinds, logit in zip(left, logits, strict=True):
            for effects in [one for one in kinds if found.keys() >= set(one.kind.traits)]:
                effects.add_to(logit, np.zeros(len(examples)), found)
                kinds[:] = [one for one in kinds if one is not effects]
        return logits.astype(np.float32)

    logits = terms(FIT, views.ad[by_words.examples]).take(by_words.codes, axis=1)
    for at, (factor, own) in enumerate(zip(factors, ads.terms, strict=False)):
        logits[at] += own.total.take(views.ad) + np.float32(factor.intercept)
        if luck is not None:
            logits[at] += luck[at] * np.sqrt(own.variance.take(views.ad))
    for name, groups in described.groups.items():
        _add(logits, terms(name, groups.examples), groups.codes, views.ad)
    chances: Floats = 1 / (1 + np.exp(-logits.clip(-30, 30)))  # `logistic` is ten times as slow
    return chances


@lazy_kernel
def _add(logits: Floats, terms: Floats, codes: Ints, ads: Ints) -> None:
    for factor in range(len(logits)):
        for row, ad in enumerate(ads):
            logits[factor, row] += terms[factor, codes[ad]]
