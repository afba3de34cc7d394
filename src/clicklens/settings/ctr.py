"""Settings."""

from clicklens.settings.section import Section


class CtrSettings(Section):
    pass
