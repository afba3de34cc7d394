"""An ad's logit in a few named parts, which the search model builds on and reasons quote."""

import numpy as np

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.arrays import Floats, logistic
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.categories import Category, CategoryWords
from clicklens.ctr.features.group import Group
from clicklens.ctr.features.numbers import NumberGroup
from clicklens.ctr.features.records import Records

WORDING, EMPLOYER, RECORD = "wording", "employer", "own record"


def part_names(model: AdModel) -> list[str]:
    """`WORDING` comes first."""
    by_group = map(_parts, model.features.groups)
    return list(dict.fromkeys([WORDING, *(name for parts in by_group for name in parts)]))


def logit_parts(model: AdModel, jobs: Jobs) -> Floats:
    """Jobs x `part_names`. With the model's baseline, a row adds up to the job's logit."""
    names, group_of_column = part_names(model), model.features.column_groups()
    part = np.empty(len(group_of_column), int)
    for at, group in enumerate(model.features.groups):
        part[group_of_column == at] = [names.index(name) for name in _parts(group)]
    weights = model.coef[:, None] * (part[:, None] == np.arange(len(names)))
    return model.features.logits(jobs, weights)


def ctr_of(model: AdModel, parts: Floats) -> Floats:
    """What `model.predict` gives."""
    return logistic(model.baseline + parts.sum(axis=1))


def _parts(group: Group) -> list[str]:
    """One for all of the group's columns, or one for each."""
    if isinstance(group, Records):
        return [EMPLOYER, RECORD]
    if isinstance(group, Category | NumberGroup):
        return [group.name]
    if isinstance(group, CategoryWords):
        return [group.column]
    return ["industry" if group.name == "industry CTR" else WORDING]
