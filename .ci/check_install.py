"""Check the product as a user gets it: the wheel, in a new environment, away from the checkout.

The wheel must hold every tracked source, SQL and config file, and the README's commands must
work with it from an empty folder.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGED = {
    "src/clicklens/": "clicklens/",
    **{f"{folder}/": f"clicklens/{folder}/" for folder in ("config", "flows", "sql", "tasks")},
}
# Stand-ins for the files that the README's commands expect a user to have.
STAND_INS = f"""
clicklens simulate --workspace made --start 2026-03-01 --days 4 --jobs 600
mv made/logs my-logs
cp my-logs/jobs-2026-03-04.csv new-jobs.csv
cp data/ratings/ratings.csv ratings.csv
cp '{ROOT}/data/sample/table.csv' table.csv
mv data earlier-demo
"""


def tracked_files() -> list[str]:
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    return [name for name in listing.split("\0") if name and not (ROOT / name).is_symlink()]


def build_wheel(folder: Path) -> Path:
    """From a copy of the tracked files, so that no leftover of the checkout can help."""
    for name in tracked_files():
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "source" / name)
    build = [sys.executable, "-m", "build", "--wheel", "--outdir", folder, folder / "source"]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    [wheel] = folder.glob("*.whl")
    return wheel


def check_contents(wheel: Path) -> None:
    expected = {
        packaged + name.removeprefix(source)
        for name in tracked_files()
        for source, packaged in PACKAGED.items()
        if name.startswith(source)
    }
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    if held != expected:
        sys.exit(f"The wheel lacks {sorted(expected - held)} and adds {sorted(held - expected)}.")
    print(f"The wheel holds all {len(expected)} files.")


def install(wheel: Path, environment: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    pip = [environment / "bin" / "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--constraint", ROOT / "constraints.txt", wheel], check=True)


def readme_scripts() -> list[str]:
    """Each `clicklens` command and Python block. `serve` never ends, and has its own tests."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    commands = re.findall(r"^clicklens (?!serve).*", readme, re.MULTILINE)
    programs = re.findall(r"^```python\n(.*?)^```", readme, re.MULTILINE | re.DOTALL)
    return [*commands, *(f"python - <<'END'\n{program}END" for program in programs)]


def run_as_a_user(script: str, environment: Path, folder: Path) -> str:
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("CLICKLENS", "PYTHON"))}
    variables["PATH"] = f"{environment / 'bin'}{os.pathsep}{variables['PATH']}"
    print(f"$ {script.strip()}", flush=True)
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=variables, capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    if done.returncode or "Traceback" in output:
        sys.exit(output)
    return output


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        environment, empty = folder / "environment", folder / "empty"
        empty.mkdir()
        wheel = build_wheel(folder)
        check_contents(wheel)
        install(wheel, environment)
        output = run_as_a_user("clicklens demo", environment, empty)
        if "warning" in output.lower():
            sys.exit(output)
        for script in (STAND_INS, *readme_scripts()):
            run_as_a_user(script, environment, empty)


if __name__ == "__main__":
    main()
