"""Settings of ranking with a trained model."""

from typing import Literal

from clicklens.settings.section import Section


class RankingSettings(Section):
    formula: Literal["click_chance", "relevance"]


class ServingSettings(Section):
    ranking: RankingSettings
