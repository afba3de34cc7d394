"""The settings of the recommender evaluation. A model's section has the model's name."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from clicklens.settings.section import Section

# null leaves a setting to tuning, which fills it in before a model reads it.
if TYPE_CHECKING:
    Tuned = Any
else:
    Tuned = None

FactorCount = Annotated[int, Field(ge=1, le=2000)]
PriorShape = Annotated[float, Field(ge=0.05, le=100)]
Share = Annotated[float, Field(ge=0, le=1)]
Cutoffs = Annotated[
    tuple[PositiveInt, ...],
    Field(min_length=1, max_length=30),
    AfterValidator(lambda lengths: tuple(sorted(set(lengths)))),
]


class RatingFilterSettings(Section):
    min_rating: float | None
    min_per_user: PositiveInt
    min_per_item: PositiveInt


class SplitSettings(Section):
    method: Literal["random", "user", "time", "last"]
    test: Annotated[float, Field(gt=0, lt=1)]
    validation: Annotated[float, Field(ge=0, lt=1)]
    negatives: Annotated[int, Field(ge=0, le=10_000)]

    @model_validator(mode="after")
    def _leaves_training_ratings(self) -> Self:
        if self.test + self.validation >= 1:
            raise ValueError("test and validation together must be less than 1")
        return self


class TuningSettings(Section):
    budget: NonNegativeFloat
    trials: PositiveInt | None
    goal: Literal["own", "ranking", "order", "rmse"]


class HpfSettings(Section):
    factors: FactorCount | Tuned
    shape: PriorShape | Tuned
    sweeps: PositiveInt


class BnpfSettings(Section):
    factors: FactorCount | Tuned
    concentration: Annotated[float, Field(gt=1, le=100)] | Tuned
    shape: PriorShape | Tuned
    sweeps: PositiveInt


class BnbpSettings(Section):
    factors: Annotated[FactorCount, Field(ge=2)] | Tuned
    shape: PositiveFloat | Tuned
    sweeps: PositiveInt
    samples: PositiveInt


class PenalisedSettings(Section):
    factors: FactorCount | Tuned
    penalty: PositiveFloat | Tuned
    sweeps: PositiveInt


class BmfSettings(Section):
    factors: FactorCount | Tuned
    sweeps: PositiveInt


class TruncatedSettings(Section):
    factors: FactorCount | Tuned


class IalsSettings(PenalisedSettings):
    confidence: PositiveFloat | Tuned


class EaseSettings(Section):
    penalty: PositiveFloat | Tuned
    max_items: PositiveInt


class ItemKnnSettings(Section):
    neighbours: PositiveInt | Tuned
    asymmetry: Share | Tuned
    shrinkage: NonNegativeFloat | Tuned


class Rp3BetaSettings(Section):
    neighbours: PositiveInt | Tuned
    alpha: Annotated[float, Field(ge=0, le=2)] | Tuned
    beta: Annotated[float, Field(ge=0, le=2)] | Tuned


class HybridSettings(Section):
    factors: FactorCount
    sweeps: PositiveInt
    ease_share: Share | None
    watch_weight: PositiveFloat | None


class Recsys(Section):
    feedback: Literal["auto", "ratings", "implicit"]
    filter: RatingFilterSettings
    split: SplitSettings
    test_days: NonNegativeInt
    cutoffs: Cutoffs
    top_rating: float | None
    list_length: PositiveInt
    repeats: Annotated[int, Field(ge=1, le=100)]
    resamples: Annotated[int, Field(ge=100, le=100_000)]
    tuning: TuningSettings
    hpf: HpfSettings
    bnpf: BnpfSettings
    bnbp: BnbpSettings
    ccd: PenalisedSettings
    bmf: BmfSettings
    pca: TruncatedSettings
    hybrid: HybridSettings
    ials: IalsSettings
    ease: EaseSettings
    itemknn: ItemKnnSettings
    rp3beta: Rp3BetaSettings
