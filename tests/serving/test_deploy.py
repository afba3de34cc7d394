"""The files in deploy/, as far as they can be checked without a container engine or systemd."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from clicklens.cli.app import app

ROOT = Path(__file__).parents[2]
UNITS = sorted((ROOT / "deploy").glob("*.service"))


def parse(name, *arguments):
    return typer.main.get_command(app).commands[name].make_context(name, list(arguments)).params


@pytest.mark.parametrize("unit", UNITS, ids=lambda path: path.name)
def test_a_unit_is_valid_and_starts_a_command_of_ours(unit, tmp_path):
    text = unit.read_text()
    program, *arguments = shlex.split(re.search("ExecStart=(.*)", text)[1])
    assert parse(*arguments)["host"] == "127.0.0.1"
    if not shutil.which("systemd-analyze"):
        pytest.skip("no systemd-analyze on PATH")
    (tmp_path / unit.name).write_text(text.replace(program, sys.executable))
    verify = ["systemd-analyze", "verify", "--recursive-errors=no", tmp_path / unit.name]
    checked = subprocess.run(verify, capture_output=True, text=True)
    assert checked.returncode == 0 and unit.name not in checked.stderr, checked.stderr


def test_the_image_copies_every_packaged_folder_and_starts_the_api():
    text = (ROOT / "deploy" / "Dockerfile").read_text()
    copied = {name for line in re.findall(r"COPY (.*) \S+", text) for name in line.split()}
    assert all((ROOT / name).exists() for name in copied)
    setuptools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    assert {Path(folder).parts[0] for folder in setuptools["package-dir"].values()} <= copied
    assert parse(*json.loads(re.search("CMD (.*)", text)[1]))["port"] == 8000
