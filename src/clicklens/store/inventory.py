"""What the store holds, for people: a list of its artifacts, and finding one by a short name."""

from dataclasses import dataclass
from typing import Literal

from clicklens.errors import ClicklensError
from clicklens.store.artifacts import Artifact, ArtifactStore, DamagedArtifactError


@dataclass(frozen=True)
class ListedArtifact:
    kind: str
    version: str
    created_at: str | None
    bytes: int
    state: Literal["stored", "pruned", "damaged"]
    """Judged by the manifest alone. `verify` reads the other files."""

    @classmethod
    def of(cls, artifact: Artifact) -> "ListedArtifact":
        size = sum(file.stat().st_size for file in artifact.path.rglob("*") if file.is_file())
        try:
            created_at = artifact.manifest.get("created_at")
        except DamagedArtifactError:
            return cls(artifact.kind, artifact.version, None, size, "damaged")
        state: Literal["stored", "pruned"] = "pruned" if artifact.is_pruned else "stored"
        return cls(artifact.kind, artifact.version, created_at, size, state)


def inventory(store: ArtifactStore, kind: str | None = None) -> list[ListedArtifact]:
    """All artifacts, or those of one kind, oldest first."""
    kinds = store.kinds()
    if kind and kinds and kind not in kinds:
        raise ClicklensError(f"There is no artifact of kind {kind}. There are: {', '.join(kinds)}.")
    artifacts = store.of_kind(kind) if kind else store.of_every_kind()
    return sorted(map(ListedArtifact.of, artifacts), key=lambda listed: listed.created_at or "")


def find_artifact(store: ArtifactStore, name: str) -> Artifact:
    """The one artifact whose version, or KIND/VERSION, starts with `name`."""
    stored = store.of_every_kind()
    matches = [one for one in stored if one.version.startswith(name) or str(one).startswith(name)]
    if len(matches) != 1:
        found = f"{len(matches)} artifacts match" if matches else "No artifact matches"
        raise ClicklensError(f"{found} {name}. `clicklens artifacts list` gives their names.")
    return matches[0]
