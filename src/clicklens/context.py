"""What every step needs to know: where the workspace is, and the settings."""

from dataclasses import asdict, dataclass, field

from clicklens.settings import Settings
from clicklens.settings.loading import chosen_layers, load_settings
from clicklens.settings.overrides import Overrides
from clicklens.store.artifacts import ArtifactStore
from clicklens.store.workspace import Workspace
from clicklens.threads import limit_cores


@dataclass(frozen=True)
class Context:
    """Holds no open resource, so it can travel to another thread or machine."""

    workspace: Workspace
    settings: Settings
    overrides: Overrides = field(default_factory=Overrides)

    @classmethod
    def load(cls, workspace: Workspace, overrides: Overrides) -> "Context":
        """Read the workspace's settings under the overrides, and apply their limit on cores."""
        settings = load_settings(workspace.settings_file, **asdict(overrides))
        limit_cores(settings.threads)
        return cls(workspace, settings, overrides)

    def is_chosen(self, setting: str) -> bool:
        """Whether the user gave this setting, even if at its default value."""
        layers = chosen_layers(self.workspace.settings_file, **asdict(self.overrides))
        *sections, name = setting.split(".")
        found = [layer.values for layer in layers]
        for section in sections:
            found = [values.get(section) or {} for values in found]
        return any(name in values for values in found)

    @property
    def artifacts(self) -> ArtifactStore:
        return ArtifactStore(self.workspace)
