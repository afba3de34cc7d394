import subprocess
import sys

from clicklens import __version__


def imported_by(statement):
    program = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_command_starts_without_heavy_libraries():
    heavy = {"prefect", "numpy", "duckdb", "pydantic", "pyarrow"}
    assert imported_by("import clicklens.cli.app") & heavy == set()


def test_version(clicklens):
    assert clicklens("--version").stdout == f"clicklens {__version__}\n"


def test_scoring_needs_neither_prefect_nor_the_compiler():
    assert imported_by("from clicklens import load_model") & {"prefect", "numba"} == set()


def test_the_front_page_needs_no_compiler():
    assert "numba" not in imported_by("import clicklens.report.index")


def test_windows_is_refused_and_pointed_to_wsl():
    program = "import os; from clicklens.cli.app import main; os.name = 'nt'; main()"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 1 and "WSL" in done.stderr
