"""Immutable, versioned results.

A version is a digest of the recipe: the inputs' versions, the settings that matter and the
step's code version. The same work therefore always gets the same version, and is done only once.
"""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from clicklens import __version__
from clicklens.atomic import checksum, is_intact, link_or_copy, sync, to_json, write_json
from clicklens.console import warn
from clicklens.errors import ClicklensError
from clicklens.store.faults import explaining_faults
from clicklens.store.workspace import Workspace

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
PRUNED = ".pruned"
_RECIPE_KEYS = ("kind", "code_version", "inputs", "settings", "seed")


class DamagedArtifactError(ClicklensError):
    """A file of an artifact is missing, or differs from its checksum."""


def digest(document: Any) -> str:
    """A short name for a JSON-able value, whatever the order of its keys."""
    canonical = json.dumps(json.loads(to_json(document, indent=None)), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Artifact:
    """A reference to a stored result: what tasks hand to each other."""

    kind: str
    version: str
    path: Path

    @classmethod
    def in_folder(cls, path: Path) -> "Artifact | None":
        """The artifact of which this folder is a copy, if it is one."""
        try:
            manifest = json.loads((path / MANIFEST).read_bytes())
            return cls(manifest["kind"], manifest["version"], path)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def __str__(self) -> str:
        return f"{self.kind}/{self.version}"

    @property
    def manifest(self) -> dict[str, Any]:
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            manifest: dict[str, Any] = json.loads((self.path / MANIFEST).read_bytes())
            if manifest["format_version"] > FORMAT_VERSION:
                raise ClicklensError(
                    f"{self.path} has format version {manifest['format_version']}: a newer "
                    f"clicklens wrote it, and this one reads up to {FORMAT_VERSION}. Upgrade."
                )
            # The version is a digest of the recipe, so it serves as the manifest's own checksum.
            recipe = {key: manifest[key] for key in _RECIPE_KEYS}
            if digest(recipe) == self.version and isinstance(manifest["files"], dict):
                return manifest
        raise self._damaged(MANIFEST)

    @property
    def is_pruned(self) -> bool:
        """Only its manifest is left."""
        return (self.path / PRUNED).exists()

    @property
    def is_half_pruned(self) -> bool:
        """Its pruning was cut short."""
        return self.is_pruned and any(p.name not in (MANIFEST, PRUNED) for p in self.path.iterdir())

    def file(self, name: str) -> Path:
        """The path of one file, once its checksum has been verified."""
        path = self.path / name
        if self.is_pruned or not is_intact(path, self.manifest["files"].get(name)):
            raise self._damaged(name)
        return path

    def read_json(self, name: str) -> Any:
        return json.loads(self.file(name).read_bytes())

    def verify(self) -> None:
        for name in self.manifest["files"]:
            self.file(name)

    def is_whole(self) -> bool:
        try:
            self.verify()
        except DamagedArtifactError:
            return False
        return True

    def _damaged(self, name: str) -> DamagedArtifactError:
        state = "was pruned" if self.is_pruned and name != MANIFEST else "is missing or damaged"
        return DamagedArtifactError(f"{self.path / name} {state}. Run the flow that made it again.")


@dataclass(frozen=True)
class Recipe:
    """All that decides an artifact's content. Raise `code_version` when the step changes."""

    kind: str
    code_version: int
    inputs: Mapping[str, Artifact | str] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None

    def describe(self) -> dict[str, Any]:
        inputs = {name: str(given) for name, given in self.inputs.items()}
        return vars(self) | {"inputs": inputs, "settings": dict(self.settings)}

    @property
    def version(self) -> str:
        return digest(self.describe())


@dataclass(frozen=True)
class ArtifactStore:
    workspace: Workspace

    def produce(
        self, recipe: Recipe, write: Callable[[Path], None], extending: Artifact | None = None
    ) -> Artifact:
        """The recipe's artifact; `write` fills a folder with its files, unless it exists whole.

        It also gets the files of the artifact that it is `extending`, which take no further space.
        """
        artifact = self.at(recipe.kind, recipe.version)
        if not artifact.is_whole():
            with explaining_faults(self.workspace):
                self._build(artifact, recipe, write, extending)
        self.touch(artifact)
        return artifact

    def get(self, kind: str, version: str) -> Artifact:
        artifact = self.at(kind, version)
        if not artifact.path.is_dir():
            raise ClicklensError(
                f"There is no {kind} {version} in {self.workspace.root}. "
                "See `clicklens artifacts list`."
            )
        return artifact

    def input_of(self, artifact: Artifact, name: str) -> Artifact:
        """The artifact that another one was made from."""
        return self.get(*artifact.manifest["inputs"][name].split("/"))

    def of_kind(self, kind: str) -> list[Artifact]:
        folder = self.workspace.artifacts / kind
        versions = sorted(folder.iterdir()) if folder.is_dir() else []
        return [self.at(kind, path.name) for path in versions if path.is_dir()]

    def kinds(self) -> list[str]:
        return sorted(path.name for path in self.workspace.artifacts.glob("*/"))

    def of_every_kind(self) -> list[Artifact]:
        return [artifact for kind in self.kinds() for artifact in self.of_kind(kind)]

    def touch(self, artifact: Artifact) -> None:
        """Record a use, which keeps the artifact from being pruned."""
        with suppress(OSError):  # a workspace that is only read may be read-only
            os.utime(artifact.path)

    def delete(self, artifact: Artifact) -> None:
        """It is moved aside first, so that a kill leaves no half of it in its place."""
        remains = self.workspace.scratch / f"erased-{artifact.kind}-{artifact.version}"
        shutil.rmtree(remains, ignore_errors=True)
        shutil.rmtree(artifact.path.rename(remains))

    def at(self, kind: str, version: str) -> Artifact:
        """A reference to an artifact, which need not exist."""
        return Artifact(kind, version, self.workspace.artifacts / kind / version)

    def _build(
        self,
        artifact: Artifact,
        recipe: Recipe,
        write: Callable[[Path], None],
        extending: Artifact | None,
    ) -> None:
        draft = self.workspace.scratch / f"{artifact.kind}-{uuid.uuid4().hex}"
        draft.mkdir(parents=True)
        try:
            write(draft)
            files = sorted(path for path in draft.rglob("*") if path.is_file())
            checksums = {path.relative_to(draft).as_posix(): checksum(path) for path in files}
            for name, sha256 in extending.manifest["files"].items() if extending else ():
                assert extending
                files.append(link_or_copy(extending.file(name), draft / name))
                checksums[name] = sha256
            for path in files:
                sync(path)
            manifest = {
                "format_version": FORMAT_VERSION,
                "version": artifact.version,
                **recipe.describe(),
                "package_version": __version__,
                "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
                "files": checksums,
            }
            write_json(draft / MANIFEST, manifest)
            self._install(draft, artifact)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _install(self, draft: Path, artifact: Artifact) -> None:
        """Rename the draft into place. If another process was quicker, its identical copy stays."""
        artifact.path.parent.mkdir(parents=True, exist_ok=True)
        if artifact.path.exists() and not artifact.is_whole():
            if not artifact.is_pruned:
                warn(f"{artifact.path} was damaged, and has been made again.")
            remains = draft.with_name(f"{draft.name}-replaced")
            with suppress(FileNotFoundError):
                artifact.path.rename(remains)
            shutil.rmtree(remains, ignore_errors=True)
        try:
            draft.rename(artifact.path)
        except OSError:
            if not artifact.is_whole():
                raise
        sync(artifact.path.parent)
