"""The PCA flow: a table of numbers, its principal components, and a report."""

from pathlib import Path
from typing import Any, Literal

from clicklens.flows.runtime.parameters import load_context
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.report.pca import headline
from clicklens.tasks.pca import (
    PcaRequest,
    find_components,
    load_numbers,
    project_rows,
    summarise,
    write_pca_report,
)
from clicklens.tasks.prefect_ui import show_report
from clicklens.tasks.run_log import log_result


@pipeline("pca by {method}, K = {components}")
def pca(
    file: Path,
    components: int = 2,
    method: Literal["gd", "sgd"] = "gd",
    center: bool = True,
    learning_rate: float | None = None,
    epochs: int | None = None,
    project: Path | None = None,
    scale: bool | None = None,
    preset: Literal["classic"] | None = None,
    settings: list[str] | None = None,
    workspace: Path | None = None,
    config: Path | None = None,
) -> dict[str, Any]:
    """Find the principal components of a table of numbers.

    Args:
        file: The table's path on the server. Columns of text or ids are left out.
        components: How many components to find.
        method: Full (gd) or stochastic (sgd) gradient descent. gd is faster.
        center: Subtract each column's mean first. Without this, the result is a truncated SVD.
        learning_rate: Descend at this fixed rate, and compare others. If empty, steps are chosen.
        epochs: With a learning rate, exactly so many epochs (100 if empty); without, at most.
        project: Another table with the same columns, whose rows are projected on the components.
        scale: Give every column the same spread, so that units do not matter. If empty: pca.scale.
        preset: Has no effect here.
        settings: Overrides, each as key=value, such as pca.max_epochs=200.
        workspace: The workspace's folder. If empty: $CLICKLENS_WORKSPACE, else ./data.
        config: A YAML file of settings, applied over the workspace's own.
    """
    context = load_context(workspace, preset, config, settings)
    scale = context.settings.pca.scale if scale is None else scale
    asked = PcaRequest(components, method, center, scale, learning_rate, epochs)
    table = load_numbers(context, file, keeps_gaps=method == "sgd")
    result = find_components(context, table, asked)
    projection = None
    if project:
        rows = load_numbers(context, project, keeps_gaps=True)
        projection = project_rows(context, result, rows, project.name)
    report = write_pca_report(context, table, result, file.name)
    show_report(report)
    outcome = summarise(result, report, projection)
    log_result(headline(outcome).text, f"The tables are in {outcome.tables}.")
    return outcome.model_dump()
