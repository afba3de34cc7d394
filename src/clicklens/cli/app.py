"""The list of commands. Each lives in the module of its name and imports its work lazily."""

import atexit
import gc
import io
import sys
from importlib import import_module

import typer

COMMANDS = {
    "Flows, recorded by Prefect": ["demo", "run", "backfill", "recsys", "pca", "serve"],
    "Quick commands": ["init", "simulate", "check", "ingest", "score", "rank", "sql"],
    "Inspect and manage": ["status", "artifacts", "models"],
}

app = typer.Typer(
    help="Predict the click-through rate of job ads, and evaluate recommenders.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for panel, names in COMMANDS.items():
    for name in names:
        module = import_module(f"clicklens.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(getattr(module, name))


def main() -> None:
    # Imports make many objects and little garbage. Looking for it, at exit too, costs 0.3 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a title may not fit the locale
    app(prog_name="clicklens")
