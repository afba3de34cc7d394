"""Settings."""

from clicklens.settings.section import Section


class InputSettings(Section):
    pass
