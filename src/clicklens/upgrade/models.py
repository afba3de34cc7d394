"""Models and their results, as formats 1 and 2 stored them.

Artifacts are immutable, so they are converted each time that they are read.
"""

from typing import Any

from pydantic import model_validator

from clicklens.documents import Document

# Format 1 stored an object under the name of its class, where later formats have a tag.
_TAGS = {
    "Appearance": "appearance",
    "Category": "category_group",
    "Collection": "word_collection",
    "Continuous": "continuous_group",
    "Counts": "counts",
    "CtrModel": "ad_model",
    "Embedding": "embedding_group",
    "FeatureSet": "feature_set",
    "Field": "text_field",
    "IndustryCtr": "industry_ctr",
    "Jobs": "jobs",
    "Level": "level",
    "PositionCurve": "position_curve",
    "QueryMatch": "query_match",
    "Record": "job_record",
    "TermExpectation": "term_expectation",
    "Terms": "term_group",
    "Text": "numbered_words",
    "Texts": "job_texts",
    "Vocabulary": "vocabulary",
    "Window": "window",
}

# By tag, the fields that earlier formats lacked. These values give the scores that they gave.
_ADDED_FIELDS: dict[str, dict[str, Any]] = {
    "category_group": {"flags_none": False},
    "job_record": {"placements": None},
    "number_column": {
        "is_pay": False,
        "measure": None,
        "period_column": None,
        "currency_column": None,
    },
    "prepared_ads": {"profiles": None},
    "query_matcher": {"ignores_accents": False},
    "search_features": {
        "inherited": [],
        "trained": None,
        "shifts": None,
        "places": [],
        "knows_queries": True,
    },
    "term_group": {"unknown_weight": 0.0, "shortest_part": 4, "longest_part": 4},
}

# By tag, the fields of format 2 that nothing reads any more.
_REMOVED_FIELDS = {"ad_ranker": {"lowest_bid"}}

_RENAMED_FIELDS = {"ad_ranker": {"model_day": "day"}}

# By tag, a list of which format 2 had only the first entry, with that entry's tag and fields.
_FIRST_ENTRIES = {
    "search_model": ("factors", "search_factor", "intercept coef centre effects wording"),
    "prepared_ads": ("terms", "ad_terms", "part_names parts variance"),
}

# By file name, the keys that format 1 lacked.
_NO_RECORDS: dict[str, Any] = {"employer_record": {}, "repost_record": {}}
_ADDED_KEYS: dict[str, dict[str, Any]] = {
    "cv.json": _NO_RECORDS,
    "round.json": {**_NO_RECORDS, "valid_loss_by_scale": []},
    "summary.json": {"warnings": []},
    "ratings.json": {"reading": {}, "is_implicit": False, "has_candidates": False},
    "split.json": {"listed": 0, "top_rating": None},
}


def upgrade_object(node: dict[str, Any]) -> dict[str, Any]:
    """One JSON object of a file that `ctr.packing` wrote, in today's format."""
    if node.keys() != {"class", "fields"}:
        return node
    tag = _TAGS.get(node["class"], node["class"])
    added = {name: {"value": value} for name, value in _ADDED_FIELDS.get(tag, {}).items()}
    removed, names = _REMOVED_FIELDS.get(tag, ()), _RENAMED_FIELDS.get(tag, {})
    kept = {names.get(key, key): part for key, part in node["fields"].items() if key not in removed}
    if tag in _FIRST_ENTRIES and _FIRST_ENTRIES[tag][0] not in kept:
        name, entry_tag, moved = _FIRST_ENTRIES[tag]
        entry = {"class": entry_tag, "fields": {field: kept.pop(field) for field in moved.split()}}
        kept[name] = {"list": [entry]}
    return {"class": tag, "fields": added | kept}


class UpgradedDocument(Document):
    """A document that has gained keys since format 1."""

    @model_validator(mode="before")
    @classmethod
    def _add_keys(cls, stored: Any) -> Any:
        return _ADDED_KEYS[cls.FILE] | stored if isinstance(stored, dict) else stored
