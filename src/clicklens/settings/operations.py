"""Settings."""

from clicklens.settings.section import Section


class OperationSettings(Section):
    pass
