"""What every command shares: the common options, printing a result, and reporting an error."""

from __future__ import annotations

import atexit
import functools
import inspect
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Concatenate, NoReturn, TextIO

import typer
from rich.console import RenderableType

from clicklens.atomic import to_json
from clicklens.errors import ClicklensError, explain
from clicklens.printable import PlainConsole, printable

if TYPE_CHECKING:
    from clicklens.context import Context

# These read no workspace, wait for one, or create one from the input that they are given. The
# last five require one themselves if they are given no input.
_WITHOUT_WORKSPACE = {
    *("check", "api", "init", "simulate", "demo", "serve"),
    *("ingest", "run", "backfill", "recsys", "pca"),
}
# These take a missing workspace for an empty one, with a warning. All other commands refuse it.
_READING = {"status", "sql", "rank", "score", "experiment"}


def _common(usage: str, text: str) -> Any:
    name, _, value = usage.partition(" ")
    return typer.Option(name, metavar=value or None, help=text, rich_help_panel="Common options")


@dataclass
class Invocation:
    """One call of a command, with the options that all commands take."""

    workspace: Annotated[
        Path | None,
        _common(
            "--workspace DIR",
            "The folder of logs and results. Default: $CLICKLENS_WORKSPACE, else ./data.",
        ),
    ] = None
    config: Annotated[Path | None, _common("--config FILE", "A YAML file of settings.")] = None
    preset: Annotated[
        str | None,
        _common(
            "--preset NAME", "A named set of settings. 'classic' is the CTR method as published."
        ),
    ] = None
    assignments: Annotated[
        list[str] | None, _common("--set KEY=VALUE", "Override one setting. May be repeated.")
    ] = None
    as_json: Annotated[bool, _common("--json", "Print the result as one JSON document.")] = False

    def __post_init__(self) -> None:
        self._stdout: TextIO = sys.stdout
        self._has_emitted = False
        self._started = time.time()
        self.may_have_written = True

    @functools.cached_property
    def context(self) -> Context:
        from clicklens.context import Context
        from clicklens.settings.overrides import Overrides
        from clicklens.store.workspace import Workspace

        config = self.config and _rereadable(self.config)
        overrides = Overrides(self.preset, config, tuple(self.assignments or ()))
        return Context.load(Workspace.locate(self.workspace), overrides)

    def emit(self, document: Any, *for_people: RenderableType) -> None:
        """Print the result: `document` under `--json`, else text and tables."""

        self._has_emitted = True
        if self.as_json:
            print(to_json(document), file=self._stdout, flush=True)
            return
        width = None if self._stdout.isatty() else 200
        console = PlainConsole(file=self._stdout, width=width)
        for part in for_people:
            console.print(part, soft_wrap=isinstance(part, str))

    def warn_of_training_settings(self, *more: str) -> None:
        """For a command that uses a trained model, on which a `--set` of these has no effect."""
        from clicklens.console import warn
        from clicklens.settings.ctr import CtrSettings

        for key in (text.partition("=")[0].strip() for text in self.assignments or ()):
            if key.partition(".")[0] in (*CtrSettings.model_fields, *more):
                warn(f"--set {key} changes nothing here. It takes effect in `clicklens run`.")

    def update_front_page(self) -> None:
        """Rewrite the page if the command wrote to the workspace, unless a flow has since."""
        if "context" not in vars(self) or not self.may_have_written:
            return
        workspace = self.context.workspace
        page = workspace.index_page
        page_written = page.stat().st_mtime if page.exists() else 0
        if workspace.last_write() > max(self._started, page_written):
            from clicklens.report.index import refresh_index

            refresh_index(self.context)

    def fail(self, error: ClicklensError | OSError) -> NoReturn:
        message = explain(error)
        typer.secho(f"Error: {printable(message)}", err=True, fg="red")
        if self.as_json and not self._has_emitted:
            self.emit({"error": message})
        raise typer.Exit(getattr(error, "exit_status", 1))


def command(function: Callable[Concatenate[Invocation, ...], None]) -> Callable[..., None]:
    """Make a Typer command of a function whose first parameter is the `Invocation`.

    The command gains the common options. Only `Invocation.emit` writes to standard output:
    whatever a library prints goes to standard error, so the output of `--json` stays valid.
    """
    own = list(inspect.signature(function, eval_str=True).parameters.values())[1:]
    common = inspect.signature(Invocation, eval_str=True).parameters

    def run(**arguments: Any) -> None:
        call = Invocation(**{name: arguments.pop(name) for name in common})
        try:
            with redirect_stdout(sys.stderr):
                _check_workspace(call, function.__name__)
                function(call, **arguments)
        except (ClicklensError, OSError) as error:
            call.fail(error)
        finally:
            call.update_front_page()

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *common.values())]
    run.__name__, run.__doc__ = function.__name__, function.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run


def _check_workspace(call: Invocation, command_name: str) -> None:
    from clicklens.console import warn

    if command_name in _READING:
        if not call.context.workspace.root.is_dir():
            warn(f"There is no workspace at {call.context.workspace.root}. Check --workspace.")
    elif command_name not in _WITHOUT_WORKSPACE:
        call.context.workspace.require()


def _rereadable(file: Path) -> Path:
    """A flow reads the settings again, but a pipe such as `<(...)` can be read only once."""
    if not file.is_fifo():
        return file.absolute()
    with tempfile.NamedTemporaryFile(suffix=".yaml", delete=False) as copy:
        copy.write(file.read_bytes())
    atexit.register(Path(copy.name).unlink)
    return Path(copy.name)
