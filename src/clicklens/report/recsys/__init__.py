"""The recommender report: the conclusion, the comparisons behind it, and how they were made."""

from collections.abc import Mapping

from clicklens.recsys.results import Study
from clicklens.report.page import Fact, Page
from clicklens.report.recsys import background, comparisons, forward
from clicklens.report.recsys.conclusion import conclusion
from clicklens.report.recsys.results import Results
from clicklens.report.wording import count


def recsys_page(study: Study, name: str, stepped_aside: Mapping[str, str]) -> Page:
    """`name` is the name of the ratings' file."""
    results = Results(study)
    ratings, split = results.ratings, results.split
    sizes = f"{count(ratings.users, 'user')}, {count(ratings.items, 'item')}"
    return Page(
        title=f"Recommenders on {name}",
        subtitle=f"{count(len(results.models), 'model')}, {background.split_in_words(results)}",
        verdict=[*forward.conclusion(study.forward), *conclusion(results, stepped_aside)],
        facts=[
            Fact("Pairs" if ratings.is_implicit else "Ratings", f"{ratings.ratings:,}", sizes),
            Fact("Tested", f"{split.test:,}", f"ratings of {count(split.tested_users, 'user')}"),
            Fact("Cold users", f"{split.cold_users:,}", "have no training rating; judged apart"),
            Fact(
                "Cold items",
                f"{split.cold_items:,}",
                count(split.cold_item_ratings, "test rating"),
            ),
        ],
        sections=[
            *forward.sections(study.forward),
            *comparisons.sections(results),
            *background.sections(results),
        ],
    )
