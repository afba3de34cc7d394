import dataclasses
import errno
import json
import os
import time

import pytest

from clicklens.atomic import replacing
from clicklens.errors import ClicklensError
from clicklens.store.artifacts import MANIFEST, DamagedArtifactError, Recipe

RECIPE = Recipe("features", 1, {"days": "abc"}, {"words": 100, "bigrams": True}, seed=0)


def write_rows(folder):
    (folder / "rows.json").write_text("[1, 2, 3]")


def not_again(folder):
    raise AssertionError("equal work was done twice")


def age(days, *paths):
    then = time.time() - days * 24 * 60 * 60
    for path in paths:
        os.utime(path, (then, then))


def test_equal_work_is_done_once_and_any_change_is_a_new_version(board):
    store = board.context.artifacts
    artifact = store.produce(RECIPE, write_rows)
    reordered = dataclasses.replace(RECIPE, settings={"bigrams": True, "words": 100})
    assert store.produce(reordered, not_again) == artifact
    changes = [{"code_version": 2}, {"inputs": {"days": "abd"}}, {"settings": {}}, {"seed": 1}]
    versions = {dataclasses.replace(RECIPE, **change).version for change in changes}
    assert len(versions | {artifact.version}) == 5


def test_a_failed_write_leaves_the_old_state(board):
    def fail(folder):
        write_rows(folder)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(ClicklensError, match=r"No space left.*Free some space"):
        board.context.artifacts.produce(RECIPE, fail)
    path = board.workspace.root / "file"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("new")
        raise KeyboardInterrupt
    assert [file for file in board.workspace.root.rglob("*") if file.is_file()] == [path]
    assert path.read_text() == "old"


def test_of_two_builders_the_first_stands(board):
    store, inodes = board.context.artifacts, []

    def overtaken(folder):
        write_rows(folder)
        inodes.append(store.produce(RECIPE, write_rows).path.stat().st_ino)

    assert store.produce(RECIPE, overtaken).path.stat().st_ino == inodes[0]
    assert list(board.workspace.scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("rows.json", lambda text: text.replace("2", "5")),
        ("rows.json", None),
        (MANIFEST, lambda text: text[:40]),
        (MANIFEST, lambda text: text.replace('"abc"', '"abd"')),
        (MANIFEST, lambda text: text.replace('"files"', '"filed"')),
        (MANIFEST, None),
    ],
)
def test_damage_is_found_never_read_and_mended_by_a_rerun(board, capsys, name, spoil):
    artifact = board.context.artifacts.produce(RECIPE, write_rows)
    path = artifact.path / name
    path.write_text(spoil(path.read_text())) if spoil else path.unlink()
    with pytest.raises(DamagedArtifactError, match=name):
        artifact.read_json("rows.json")
    assert name in board.command("artifacts", "verify", status=1).stderr
    assert len(board.document("artifacts", "list")) == 1
    assert board.context.artifacts.produce(RECIPE, write_rows).read_json("rows.json") == [1, 2, 3]
    assert "was damaged" in capsys.readouterr().err
    assert board.document("artifacts", "verify") == {"artifacts": 1, "parts": 0, "damage": []}


def test_an_artifact_of_a_newer_format_is_refused_and_kept(board):
    artifact = board.context.artifacts.produce(RECIPE, write_rows)
    (artifact.path / MANIFEST).write_text(json.dumps({"format_version": 2}))
    with pytest.raises(ClicklensError, match="newer clicklens"):
        board.context.artifacts.produce(RECIPE, not_again)


def test_list_and_show(board):
    store = board.context.artifacts
    features = store.produce(RECIPE, write_rows)
    model = store.produce(Recipe("model", 1, {"features": features}), write_rows)
    assert str(features) in board.command("artifacts", "list").stdout
    [row] = board.document("artifacts", "list", "model")
    assert (row["version"], row["state"]) == (model.version, "stored")
    for name in ([model], [model.version[:6]]):
        assert board.document("artifacts", "show", *name)["inputs"] == {"features": str(features)}
    assert "No artifact" in board.command("artifacts", "show", "../x", status=1).stderr
    assert "features, model" in board.command("artifacts", "list", "modle", status=1).stderr


def test_prune_shows_first_and_keeps_manifests_models_active_parts_and_recent_work(board):
    for views in (5, 7):
        board.drop("counts.csv", f"@1,a,{views},1")
        board.ingest()
        age(400, *(board.workspace.warehouse / p.file for p in board.warehouse.catalog.parts()))
    store = board.context.artifacts
    old, used, model = (
        store.produce(recipe, write_rows)
        for recipe in (RECIPE, Recipe("features", 2), Recipe("model", 1))
    )
    stopped, running = board.workspace.scratch / "stopped", board.workspace.scratch / "running"
    for folder in (stopped, running):
        folder.mkdir()
        write_rows(folder)
    age(400, old.path, used.path, model.path, stopped, stopped / "rows.json", running)
    store.produce(Recipe("features", 2), not_again)

    def offered(*options):
        return [item["path"] for item in board.document("artifacts", "prune", *options)["items"]]

    assert offered() == [f"artifacts/{old}", "tmp/stopped"]  # the parts were only just replaced
    age(2, *board.workspace.warehouse.rglob("*.parquet"))
    shown = offered()
    assert len(shown) == 3  # the replaced counts stay, for `unload` to bring back
    assert "Nothing was removed" in board.command("artifacts", "prune").stdout
    assert old.is_whole()

    assert offered("--yes") == shown
    assert offered() == []
    assert board.document("artifacts", "verify")["damage"] == []
    assert board.job_days() == [(1, "a", 7, 1)]
    assert (used.is_whole(), model.is_whole(), running.exists()) == (True, True, True)
    assert old.manifest["settings"] == RECIPE.settings
    with pytest.raises(ClicklensError, match="was pruned"):
        old.file("rows.json")
    assert store.produce(RECIPE, write_rows).is_whole()
