"""The PCA flow: a table of numbers, its principal components, and a report."""

from pathlib import Path
from typing import Any, Literal

from clicklens.flows.runtime.pipeline import current_context, pipeline
from clicklens.report.files import HTML
from clicklens.tasks.index import show_report, update_index
from clicklens.tasks.pca import find_components, load_numbers, write_pca_report


@pipeline("pca by {method}, K = {components}")
def pca(
    file: Path,
    components: int = 2,
    method: Literal["gd", "sgd"] = "gd",
    center: bool = True,
    settings: list[str] | None = None,
) -> dict[str, Any]:
    """Find the principal components of a table of numbers.

    Args:
        file: The table's path on the server. Columns of text or ids are left out.
        components: How many components to find.
        method: Full (gd) or stochastic (sgd) gradient descent. gd is faster.
        center: Subtract each column's mean first. Without this, the result is a truncated SVD.
        settings: Overrides, each as key=value, such as pca.max_epochs=200.
    """
    context = current_context(settings or ())
    table = load_numbers(context, file)
    result = find_components(context, table, components, method, center)
    report = write_pca_report(context, table, result, file.name)
    show_report(report)
    update_index(context)
    return {**result.read_json("pca.json"), "tables": result.path, "report": report.path / HTML}
