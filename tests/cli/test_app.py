import subprocess
import sys


def imported_by(statement):
    program = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_command_starts_without_heavy_libraries():
    heavy = {"prefect", "numpy", "duckdb", "pydantic", "pyarrow"}
    assert imported_by("import clicklens.cli.app") & heavy == set()


def test_scoring_needs_neither_prefect_nor_the_compiler():
    assert imported_by("from clicklens import load_model") & {"prefect", "numba"} == set()
