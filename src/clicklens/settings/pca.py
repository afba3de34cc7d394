"""Settings."""

from clicklens.settings.section import Section


class PcaSettings(Section):
    pass
