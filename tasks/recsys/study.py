"""From the models' evaluations to their comparison and its report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.lifecycle.upkeep.forgetting import WITH_USER_IDS
from clicklens.recsys.comparison import Bootstrap
from clicklens.recsys.evaluation import error_of_average, metrics_of, uninformative_metrics
from clicklens.recsys.results import (
    FitRecord,
    Forward,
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
from clicklens.report.latex import write_latex
from clicklens.report.recsys import recommendations, recsys_page
from clicklens.report.recsys.findings import cautions, findings
from clicklens.report.recsys.results import Results
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.recsys.recommenders import PER_USER
from clicklens.tasks.recsys.stored import StoredEvaluation, StoredSplit
from clicklens.tasks.step import step


@step
def compare_models(
    context: Context,
    splits: Sequence[StoredSplit],
    evaluations: Sequence[StoredEvaluation],
    forward: Artifact | None,
) -> Artifact:
    """Store the `Study`. Each model has one evaluation for each split, in their order."""
    settings, seed = context.settings.recsys, context.settings.seed
    by_model: dict[str, list[StoredEvaluation]] = {}
    for evaluation in evaluations:
        by_model.setdefault(evaluation.fitted_model.name, []).append(evaluation)

    def write(folder: Path) -> None:
        tables = {
            name: [pq.read_table(repeat.artifact.file(PER_USER)) for repeat in repeats]
            for name, repeats in by_model.items()
        }
        fold = splits[0].load().test
        metrics = metrics_of(fold, settings.cutoffs)
        blind = uninformative_metrics(fold, metrics)
        warm = Bootstrap(tables, metrics, cold=False, resamples=settings.resamples, seed=seed)
        cold = Bootstrap(tables, metrics, cold=True, resamples=settings.resamples, seed=seed)
        Study(
            ratings=RatingsSummary.read(splits[0].ratings),
            split=SplitSummary.read(splits[0].parts).model_copy(update={"repeats": len(splits)}),
            resamples=settings.resamples,
            models={name: _judged(repeats) for name, repeats in by_model.items()},
            results=list(warm.results()),
            cold_results=list(cold.results()),
            differences=list(warm.differences(blind)),
            metrics=metrics,
            blind=blind,
            tuning=settings.tuning,
            forward=Forward.read(forward) if forward else None,
            is_of_board=splits[0].ratings.kind == WITH_USER_IDS,
            error_of_average=fmean(error_of_average(split.load()) for split in splits),
        ).write(folder)

    inputs = {
        f"{name} {number}": repeat.artifact
        for name, repeats in by_model.items()
        for number, repeat in enumerate(repeats, start=1)
    }
    inputs |= {"forward": forward} if forward else {}
    options = {"models": list(by_model), "resamples": settings.resamples}
    return context.artifacts.produce(Recipe("comparison", 4, inputs, options, seed), write)


@step
def write_recsys_report(
    context: Context, comparison: Artifact, name: str, stepped_aside: Mapping[str, str]
) -> Artifact:
    def write(folder: Path) -> None:
        page = recsys_page(Study.read(comparison), name, stepped_aside)
        write_report(page, folder)
        write_latex(page, folder)

    settings = {"file": name, "stepped_aside": dict(stepped_aside)}
    recipe = Recipe(RECSYS_KIND, 5, {"comparison": comparison}, settings)
    return context.artifacts.produce(recipe, write)


def summarise(
    comparison: Artifact,
    report: Artifact,
    stepped_aside: Mapping[str, str],
    top: Mapping[str, list[ListedItem]] | None,
) -> RecsysOutcome:
    study = Study.read(comparison)
    models, results = study.models.items(), Results(study)
    answers = [answer.callout for answer in recommendations(results)]
    verdict = [*answers, *cautions(results, stepped_aside), *findings(results)]
    return RecsysOutcome(
        conclusion=[callout.text for callout in verdict],
        report=str(report.path / HTML),
        version=comparison.version,
        headline=results.headline,
        split=study.split,
        fit_seconds={name: m.fit.seconds for name, m in models if m.fit.seconds is not None},
        settings={name: model.fit.settings for name, model in models},
        tuning={name: model.fit.tuning for name, model in models},
        coverage={name: model.evaluation.coverage for name, model in models},
        stepped_aside=dict(stepped_aside),
        results=study.results,
        cold_results=study.cold_results,
        differences=study.differences,
        top=None if top is None else dict(top),
        forward=study.forward,
    )


def _judged(repeats: Sequence[StoredEvaluation]) -> JudgedModel:
    """As on the first split, but with its precision by list length averaged over all of them."""
    figures = [ModelEvaluation.read(repeat.artifact) for repeat in repeats]
    curves = filter(None, (one.precision_by_length for one in figures))
    mean_curve = [fmean(values) for values in zip(*curves, strict=True)]
    return JudgedModel(
        fit=FitRecord.read(repeats[0].fitted_model.artifact),
        evaluation=figures[0].model_copy(update={"precision_by_length": mean_curve}),
        per_user_file=f"artifacts/{repeats[0].artifact}/{PER_USER}",
    )
