"""`clicklens artifacts list|show|verify|prune`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.errors import ClicklensError

if TYPE_CHECKING:
    from rich.table import Table

    from clicklens.store.artifacts import Artifact, ArtifactStore

app = typer.Typer(help="List, inspect, verify and prune stored results.", no_args_is_help=True)


@app.command("list")
@command
def list_artifacts(
    call: Invocation,
    kind: Annotated[str | None, typer.Argument(help="Only this kind, such as 'model'.")] = None,
) -> None:
    """List the artifacts, oldest first."""
    store = call.context.artifacts
    kinds = store.kinds()
    if kind and kinds and kind not in kinds:
        raise ClicklensError(f"There is no artifact of kind {kind}. There are: {', '.join(kinds)}.")
    rows = [
        _row(artifact) for each in ([kind] if kind else kinds) for artifact in store.of_kind(each)
    ]
    rows.sort(key=lambda row: row["created_at"] or "")
    cells = (
        (
            f"{row['kind']}/{row['version']}",
            row["created_at"] or "",
            _size(row["bytes"]),
            row["state"],
        )
        for row in rows
    )
    table = _table(("artifact", "created", "size", "state"), cells)
    call.emit(rows, table if rows else f"There are no artifacts in {store.workspace.root} yet.")


@app.command()
@command
def show(
    call: Invocation,
    name: Annotated[str, typer.Argument(help="KIND/VERSION, a version or its first characters.")],
    version: Annotated[str | None, typer.Argument(hidden=True)] = None,
) -> None:
    """Show what an artifact was made from, and its files."""
    from clicklens.atomic import to_json

    artifact = _find(call.context.artifacts, f"{name}/{version}" if version else name)
    document = {"path": str(artifact.path), "state": _row(artifact)["state"], **artifact.manifest}
    call.emit(document, to_json(document))


@app.command()
@command
def verify(call: Invocation) -> None:
    """Check every artifact and warehouse file against its checksum. Exits 1 on damage."""
    from dataclasses import asdict

    from clicklens.console import progress_bar
    from clicklens.lifecycle import upkeep

    with progress_bar("Verifying") as progress:
        verdict = upkeep.verify(call.context, progress)
    call.emit(
        asdict(verdict),
        f"Checked {verdict.artifacts:,} artifacts and {verdict.parts:,} warehouse files: "
        f"{len(verdict.damage) or 'none'} damaged.",
    )
    if verdict.damage:
        raise ClicklensError("\n".join(verdict.damage))


@app.command()
@command
def prune(
    call: Invocation,
    yes: Annotated[bool, typer.Option("--yes", help="Remove it, rather than show it.")] = False,
) -> None:
    """Show the old intermediates, scores and replaced files that --yes would remove."""
    from clicklens.lifecycle.upkeep import find_surplus

    workspace = call.context.workspace
    surplus = find_surplus(call.context)
    if yes and surplus:
        with workspace.lock():
            surplus = find_surplus(call.context)  # a run that we waited for may have used some
            for item in surplus:
                item.remove()
    items: list[dict[str, Any]] = [
        {
            "path": str(item.path.relative_to(workspace.root)),
            "bytes": item.size,
            "reason": item.reason,
        }
        for item in surplus
    ]
    size = sum(item.size for item in surplus)
    document = {"removed": yes, "bytes": size, "items": items}
    if not surplus:
        call.emit(document, "There is nothing to prune.")
        return
    cells = ((item["path"], _size(item["bytes"]), item["reason"]) for item in items)
    outcome = f"Freed {_size(size)}." if yes else f"Nothing was removed. --yes frees {_size(size)}."
    call.emit(document, _table(("path", "size", "why"), cells), outcome)


def _find(store: ArtifactStore, name: str) -> Artifact:
    matches = [
        artifact
        for kind in store.kinds()
        for artifact in store.of_kind(kind)
        if artifact.version.startswith(name) or str(artifact).startswith(name)
    ]
    if len(matches) != 1:
        found = f"{len(matches)} artifacts match" if matches else "No artifact matches"
        raise ClicklensError(f"{found} {name}. `clicklens artifacts list` gives their names.")
    return matches[0]


def _row(artifact: Artifact) -> dict[str, Any]:
    from clicklens.store.artifacts import DamagedArtifactError

    try:
        created_at = artifact.manifest.get("created_at")
        state = "pruned" if artifact.is_pruned else "stored"
    except DamagedArtifactError:
        created_at, state = None, "damaged"
    return {
        "kind": artifact.kind,
        "version": artifact.version,
        "created_at": created_at,
        "bytes": sum(file.stat().st_size for file in artifact.path.rglob("*") if file.is_file()),
        "state": state,
    }


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> Table:
    from rich.table import Column, Table

    columns = (
        Column(name, justify="right" if name == "size" else "left", overflow="fold")
        for name in header
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    return table


def _size(size: int) -> str:
    from rich.filesize import decimal

    return decimal(size)
