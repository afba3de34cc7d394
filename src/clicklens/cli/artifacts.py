"""`clicklens artifacts list|show|verify|prune`."""

from dataclasses import asdict
from typing import Annotated

import typer
from rich.filesize import decimal as file_size

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.tables import plain_table
from clicklens.errors import ClicklensError

app = typer.Typer(help="List, inspect, verify and prune stored results.", no_args_is_help=True)


@app.command("list")
@command
def list_artifacts(
    call: Invocation,
    kind: Annotated[str | None, typer.Argument(help="Only this kind, such as 'model'.")] = None,
) -> None:
    """List the artifacts, oldest first."""
    from clicklens.store.inventory import inventory

    rows = inventory(call.context.artifacts, kind)
    cells = (
        (f"{row.kind}/{row.version}", row.created_at or "", file_size(row.bytes), row.state)
        for row in rows
    )
    table = plain_table(("artifact", "created", "size", "state"), cells, ["size"])
    nothing = f"There are no artifacts in {call.context.workspace.root} yet."
    call.emit([asdict(row) for row in rows], table if rows else nothing)


@app.command()
@command
def show(
    call: Invocation,
    name: Annotated[
        str, typer.Argument(help="KIND/VERSION, or a version. Its first characters are enough.")
    ],
) -> None:
    """Show what an artifact was made from, and its files."""
    from clicklens.atomic import to_json
    from clicklens.store.inventory import ListedArtifact, find_artifact

    artifact = find_artifact(call.context.artifacts, name)
    document = {
        "path": str(artifact.path),
        "state": ListedArtifact.of(artifact).state,
        **artifact.manifest,
    }
    call.emit(document, to_json(document))


@app.command()
@command
def verify(call: Invocation) -> None:
    """Check every artifact and warehouse file against its checksum. Exits 1 on damage."""
    from clicklens.console import progress_bar
    from clicklens.lifecycle.upkeep import verification

    with progress_bar("Verifying") as progress:
        checked = verification.verify(call.context, progress)
    call.emit(
        asdict(checked),
        f"Checked {checked.artifacts:,} artifacts and {checked.parts:,} warehouse files: "
        f"{len(checked.damage) or 'none'} damaged.",
    )
    if checked.damage:
        raise ClicklensError("\n".join(checked.damage))


@app.command()
@command
def prune(
    call: Invocation,
    yes: Annotated[
        bool, typer.Option("--yes", help="Remove the files, instead of listing them.")
    ] = False,
) -> None:
    """List old files that can be made again or were replaced. With --yes, remove them."""
    from clicklens.lifecycle.upkeep import pruning

    root = call.context.workspace.root
    surplus = pruning.prune(call.context) if yes else pruning.find_surplus(call.context)
    rows = [(str(one.path.relative_to(root)), one.size, one.reason) for one in surplus]
    items = [{"path": path, "bytes": size, "reason": reason} for path, size, reason in rows]
    size = sum(item.size for item in surplus)
    document = {"removed": yes, "bytes": size, "items": items}
    if not surplus:
        call.emit(document, "There is nothing to prune.")
        return
    cells = ((path, file_size(size), reason) for path, size, reason in rows)
    outcome = (
        f"Freed {file_size(size)}."
        if yes
        else f"Nothing was removed. --yes frees {file_size(size)}."
    )
    call.emit(document, plain_table(("path", "size", "why"), cells, ["size"]), outcome)
