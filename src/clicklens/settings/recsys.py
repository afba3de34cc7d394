"""Settings."""

from clicklens.settings.section import Section


class RecsysSettings(Section):
    pass
