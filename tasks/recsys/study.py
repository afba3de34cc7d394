"""From the models' evaluations to their comparison and its report."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.recsys.comparison import Bootstrap
from clicklens.recsys.results import (
    FitRecord,
    JudgedModel,
    ListedItem,
    ModelEvaluation,
    RatingsSummary,
    RecsysOutcome,
    SplitSummary,
    Study,
)
from clicklens.report.files import HTML, write_report
from clicklens.report.index import RECSYS_KIND
from clicklens.report.recsys import recsys_page
from clicklens.report.recsys.conclusion import conclusion
from clicklens.report.recsys.results import Results
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.recsys.recommenders import PER_USER
from clicklens.tasks.recsys.stored import StoredEvaluation, StoredSplit
from clicklens.tasks.step import step


@step
def compare_models(
    context: Context, splits: Sequence[StoredSplit], evaluations: Sequence[StoredEvaluation]
) -> Artifact:
    """Store the `Study`. Each model has one evaluation for each split, in their order."""
    resamples, seed = context.settings.recsys.resamples, context.settings.seed
    by_model: dict[str, list[StoredEvaluation]] = {}
    for evaluation in evaluations:
        by_model.setdefault(evaluation.entrant.name, []).append(evaluation)

    def write(folder: Path) -> None:
        tables = {
            name: [pq.read_table(repeat.artifact.file(PER_USER)) for repeat in repeats]
            for name, repeats in by_model.items()
        }
        warm = Bootstrap(tables, cold=False, resamples=resamples, seed=seed)
        cold = Bootstrap(tables, cold=True, resamples=resamples, seed=seed)
        Study(
            ratings=RatingsSummary.read(splits[0].ratings),
            split=SplitSummary.read(splits[0].parts).model_copy(update={"repeats": len(splits)}),
            resamples=resamples,
            models={name: _judged(repeats[0]) for name, repeats in by_model.items()},
            results=list(warm.results()),
            cold_results=list(cold.results()),
            differences=list(warm.differences()),
        ).write(folder)

    inputs = {
        f"{name} {number}": repeat.artifact
        for name, repeats in by_model.items()
        for number, repeat in enumerate(repeats, start=1)
    }
    settings = {"models": list(by_model), "resamples": resamples}
    return context.artifacts.produce(Recipe("comparison", 2, inputs, settings, seed), write)


@step
def write_recsys_report(
    context: Context, comparison: Artifact, name: str, stepped_aside: Mapping[str, str]
) -> Artifact:
    def write(folder: Path) -> None:
        write_report(recsys_page(Study.read(comparison), name, stepped_aside), folder)

    settings = {"file": name, "stepped_aside": dict(stepped_aside)}
    recipe = Recipe(RECSYS_KIND, 1, {"comparison": comparison}, settings)
    return context.artifacts.produce(recipe, write)


def summarise(
    comparison: Artifact,
    report: Artifact,
    stepped_aside: Mapping[str, str],
    top: Mapping[str, list[ListedItem]] | None,
) -> RecsysOutcome:
    study = Study.read(comparison)
    models = study.models.items()
    return RecsysOutcome(
        conclusion=[callout.text for callout in conclusion(Results(study), stepped_aside)],
        report=str(report.path / HTML),
        split=study.split,
        fit_seconds={name: m.fit.seconds for name, m in models if m.fit.seconds is not None},
        coverage={name: model.evaluation.coverage for name, model in models},
        stepped_aside=dict(stepped_aside),
        results=study.results,
        cold_results=study.cold_results,
        differences=study.differences,
        top=None if top is None else dict(top),
    )


def _judged(evaluation: StoredEvaluation) -> JudgedModel:
    return JudgedModel(
        fit=FitRecord.read(evaluation.entrant.artifact),
        evaluation=ModelEvaluation.read(evaluation.artifact),
        per_user_file=f"artifacts/{evaluation.artifact}/{PER_USER}",
    )
