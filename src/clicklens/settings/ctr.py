"""Settings of the click-through rate model."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from clicklens.settings.section import Section


class FilterSettings(Section):
    min_clicks: NonNegativeInt
    min_views: PositiveInt
    min_jobs: Annotated[int, Field(ge=10)]


class EmbeddingSettings(Section):
    enabled: bool
    model: str

    @field_validator("model")
    @classmethod
    def _as_full_path(cls, model: str, info: ValidationInfo) -> str:
        """A trained model keeps this value, and may be loaded from any directory."""
        for base in (info.context or {}).get("folders", ()):
            if (folder := base / Path(model).expanduser()).is_dir():
                return str(folder.resolve())
        return model


class FeatureSettings(Section):
    industry_ctr: bool
    term_expectation: bool
    appearance: bool
    popular_queries: NonNegativeInt
    title_words: NonNegativeInt
    title_pairs: NonNegativeInt
    title_parts: NonNegativeInt
    body_words: NonNegativeInt
    body_pairs: NonNegativeInt
    body_stems: NonNegativeInt
    tfidf_terms: bool
    categories: list[str]
    category_words: bool
    numbers: list[str]
    records: bool
    embeddings: EmbeddingSettings

    @model_validator(mode="after")
    def _each_column_once(self) -> Self:
        if both := set(self.categories) & set(self.numbers):
            raise ValueError(f"{min(both)} is in both categories and numbers; keep it in one")
        return self


class PositionSettings(Section):
    enabled: bool
    curve: Annotated[list[Annotated[float, Field(gt=0, le=1)]], Field(min_length=1)] | None


class TrainingSettings(Section):
    loss: Literal["truncated", "binomial", "cross_entropy"]
    sigma: PositiveFloat | None
    sparsity: NonNegativeFloat | None
    overdispersion: Annotated[float, Field(ge=0, le=1)] | None
    level: bool
    refit_intercept: bool


class CvSettings(Section):
    repeats: PositiveInt
    split: Literal["ad", "employer", "job", "time"]
    max_jobs: Annotated[int, Field(ge=100)]


class PosteriorSettings(Section):
    strength: PositiveFloat | None


class SearchSettings(Section):
    enabled: bool
    min_clicks: PositiveInt
    max_rows: Annotated[int, Field(ge=1_000)]


class CtrSettings(Section):
    filter: FilterSettings
    features: FeatureSettings
    position: PositionSettings
    training: TrainingSettings
    cv: CvSettings
    posterior: PosteriorSettings
    search: SearchSettings
