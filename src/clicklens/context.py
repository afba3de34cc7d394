"""What every step needs to know: where the workspace is, and the settings."""

from dataclasses import dataclass

from clicklens.settings import Settings
from clicklens.store.artifacts import ArtifactStore
from clicklens.store.workspace import Workspace


@dataclass(frozen=True)
class Context:
    """Holds no open resource, so it can travel to another thread or machine."""

    workspace: Workspace
    settings: Settings

    @property
    def artifacts(self) -> ArtifactStore:
        return ArtifactStore(self.workspace)
