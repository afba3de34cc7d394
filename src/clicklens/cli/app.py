"""The list of commands.

Each is defined in the module of its name. It imports the library inside its function, so that
`--help` and the quick commands do not wait for libraries that they never use.
"""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from clicklens import __version__

COMMANDS = {
    "Flows, recorded by Prefect": ["demo", "run", "backfill", "recsys", "pca", "serve"],
    "Quick commands": [
        "init",
        "simulate",
        "check",
        "ingest",
        "refresh",
        "score",
        "rank",
        "recommend",
        "api",
        "sql",
    ],
    "What the order wins": ["replay", "experiment"],
    "Inspect and manage": ["status", "artifacts", "models", "unload", "forget"],
}

app = typer.Typer(
    help="Order job ads for clicks and applications, measure the lift, and compare recommenders.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"clicklens {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """The options that come before any command."""


for panel, names in COMMANDS.items():
    for name in names:
        module = import_module(f"clicklens.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(getattr(module, name))


def main() -> None:
    if os.name == "nt":  # its files cannot be replaced while they are read, nor its folders synced
        sys.exit("clicklens does not run on Windows itself. Use it inside WSL: `wsl --install`.")
    # Imports create many objects and little garbage. Running the garbage collector less often,
    # and not at exit, saves 0.3 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a title's letters
    app(prog_name="clicklens")
