"""Check the product as a user gets it: in a new environment, away from the checkout.

    python .ci/check_install.py [wheel | git]

`wheel` builds one, which must hold every tracked source, SQL and config file. `git` installs the
last commit from the repository's URL. In an empty folder, the demo must run and its API rank.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

ROOT = Path(__file__).resolve().parent.parent
PACKAGED = {
    "src/clicklens/": "clicklens/",
    **{f"{folder}/": f"clicklens/{folder}/" for folder in ("config", "flows", "sql", "tasks")},
}


def tracked_files() -> list[str]:
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    return [name for name in listing.split("\0") if name]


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


def install(package: Path | str, environment: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    pip = [environment / "bin" / "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--constraint", ROOT / "constraints.txt", package], check=True)


def check_api(environment: Path, folder: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    search = Request(
        f"http://127.0.0.1:{port}/rank",
        json.dumps({"query": "nurse", "top": 3}).encode(),
        {"Content-Type": "application/json"},
    )
    command = [environment / "bin" / "clicklens", "api", "--port", str(port), "--workspace", "data"]
    with subprocess.Popen(command, cwd=folder) as server:
        try:
            ads = answer_to(search)["ads"]
        finally:
            server.terminate()
    if len(ads) != 3:
        sys.exit(f"/rank gave {ads}.")
    print("The API ranks.")


def answer_to(request: Request) -> dict[str, list[object]]:
    """Waits up to a minute for the server to start."""
    deadline = time.monotonic() + 60
    while True:
        try:
            return json.load(build_opener(ProxyHandler({})).open(request))
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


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
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", nargs="?", choices=["wheel", "git"], default="wheel")
    source = parser.parse_args().source
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        environment, empty = folder / "environment", folder / "empty"
        empty.mkdir()
        if source == "wheel":
            wheel = build_wheel(folder)
            check_contents(wheel)
            install(wheel, environment)
        else:
            install(f"git+{ROOT.as_uri()}", environment)
        output = run_as_a_user("clicklens demo", environment, empty)
        if "warning" in output.lower():
            sys.exit(output)
        check_api(environment, empty)


if __name__ == "__main__":
    main()
