"""The recommender report: which model to use, then the comparisons and how they were made."""

from collections.abc import Mapping
from dataclasses import replace

from clicklens.recsys.results import Study
from clicklens.report.page import Page, PageSection
from clicklens.report.recsys import background, comparisons, forward
from clicklens.report.recsys.answer import Answer, answers
from clicklens.report.recsys.findings import cautions, findings
from clicklens.report.recsys.results import Results
from clicklens.report.wording import count


def recommendations(results: Results) -> list[Answer]:
    """On the board's clicks, lists of open jobs decide, if they could be judged."""
    on_open_jobs = results.study.forward
    if on_open_jobs and on_open_jobs.figures:
        return [forward.answer(results, on_open_jobs)]
    return list(answers(results))


def recsys_page(study: Study, name: str, stepped_aside: Mapping[str, str]) -> Page:
    """`name` is the name of the ratings' file."""
    results = Results(study)
    ratings, words, answered = results.ratings, results.words, recommendations(results)
    plain = [
        PageSection("How each model did", [one.table for one in answered if one.table]),
        PageSection("Before you rely on this", list(cautions(results, stepped_aside))),
    ]
    statistics = [
        *forward.sections(study.forward),
        PageSection("The leaders on each measure", findings(results)),
        *comparisons.sections(results),
        *background.sections(results),
    ]
    folded = [replace(section, is_folded=True) for section in statistics]
    return Page(
        title=f"Recommenders on {name}",
        subtitle=f"{count(ratings.ratings, words.rating)} by {count(ratings.users, 'user')} on "
        f"{count(ratings.items, words.item)}. {count(len(results.models), 'model')}, "
        f"{background.split_in_words(results)}, which no model had seen.",
        verdict=[answer.callout for answer in answered],
        facts=[],
        sections=[section for section in (*plain, *folded) if section.blocks],
    )
