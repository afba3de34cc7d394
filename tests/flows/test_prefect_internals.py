"""Prefect's private names: each one that we use still works, and one module holds them all."""

import ast
import tomllib
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name

import pytest
from packaging.requirements import Requirement
from prefect.deployments.runner import RunnerDeployment
from prefect.types.entrypoint import EntrypointType

from clicklens.flows.pca import pca
from clicklens.flows.runtime import prefect_internals
from clicklens.flows.runtime.pipeline import pipeline

ROOT = Path(__file__).parents[2]
INTERNALS = Path(prefect_internals.__file__).resolve()
PRIVATE_MODULES = (
    "prefect._",
    "prefect.server",
    "prefect.events.worker",
    "prefect.logging.handlers",
)


def nodes(path):
    return list(ast.walk(ast.parse(path.read_text("utf-8"))))


def imported_names(path):
    return [
        f"{node.module}.{name.name}" if isinstance(node, ast.ImportFrom) else name.name
        for node in nodes(path)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in node.names
    ]


def private_names(path):
    """Imports from private modules, and attributes and keywords with a leading underscore."""
    names = [
        node.attr
        for node in nodes(path)
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "os")
    ]
    names += [node.arg for node in nodes(path) if isinstance(node, ast.keyword) and node.arg]
    return [
        *(name for name in names if name.startswith("_") and not name.endswith("__")),
        *(name for name in imported_names(path) if name.startswith(PRIVATE_MODULES)),
    ]


def test_one_module_holds_every_private_name():
    sources = [*(ROOT / "flows").rglob("*.py"), *(ROOT / "tasks").rglob("*.py")]

    assert [path for path in sources if private_names(path)] == [INTERNALS]


@pytest.mark.parametrize("name", [n for n in imported_names(INTERNALS) if n.startswith("prefect")])
def test_what_it_imports_exists(name):
    assert resolve_name(name)


def test_the_methods_that_it_calls_exist():
    assert resolve_name("prefect.server.database:PrefectDBInterface.create_db")
    assert resolve_name("prefect.events.worker:EventsWorker.drain_all")
    assert resolve_name("prefect.logging.handlers:APILogWorker.drain_all")


def test_a_state_gives_the_flows_result():
    @pipeline("answer")
    def answer():
        return 42

    assert prefect_internals.result_of(answer(return_state=True)) == 42


def test_a_forms_fields_can_be_changed():
    deployment = RunnerDeployment.from_flow(pca, "form", entrypoint_type=EntrypointType.MODULE_PATH)

    prefect_internals.form_fields(deployment)["file"]["title"] = "Changed"

    assert prefect_internals.form_fields(deployment)["file"]["title"] == "Changed"


@pytest.mark.parametrize("package", ["prefect", "prefect-dask"])
def test_only_the_tested_minor_version_is_allowed(package):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = map(Requirement, project["dependencies"] + project["optional-dependencies"]["dask"])
    [allowed] = [requirement.specifier for requirement in declared if requirement.name == package]
    major, minor, *_ = map(int, version(package).split("."))

    assert version(package) in allowed
    assert f"{major}.{minor + 1}" not in allowed
    assert f"{major}.{minor - 1}.99" not in allowed
