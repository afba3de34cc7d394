"""The settings of the recommender evaluation. A model's section has the model's name."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from clicklens.settings.section import Section

FactorCount = Annotated[int, Field(ge=1, le=2000)]
PriorShape = Annotated[float, Field(ge=0.05, le=100)]


class SplitSettings(Section):
    method: Literal["random", "user", "time"]
    test: Annotated[float, Field(gt=0, lt=1)]
    validation: Annotated[float, Field(ge=0, lt=1)]

    @model_validator(mode="after")
    def _leaves_training_ratings(self) -> Self:
        if self.test + self.validation >= 1:
            raise ValueError("test and validation together must be less than 1")
        return self


class TuningSettings(Section):
    trials: PositiveInt
    goal: Literal["own", "ranking", "order", "rmse"]


class HpfSettings(Section):
    factors: FactorCount
    shape: PriorShape
    sweeps: PositiveInt


class BnpfSettings(Section):
    factors: FactorCount
    concentration: Annotated[float, Field(gt=1, le=100)]
    shape: PriorShape
    sweeps: PositiveInt


class BnbpSettings(Section):
    factors: Annotated[FactorCount, Field(ge=2)]
    shape: PositiveFloat
    sweeps: PositiveInt
    samples: PositiveInt


class PenalisedSettings(Section):
    factors: FactorCount
    penalty: PositiveFloat
    sweeps: PositiveInt


class TruncatedSettings(Section):
    factors: FactorCount


class EaseSettings(Section):
    penalty: PositiveFloat
    max_items: PositiveInt


class HybridSettings(Section):
    factors: FactorCount
    sweeps: PositiveInt
    watch_sweeps: PositiveInt
    shortlist: PositiveInt
    tilt: Annotated[float, Field(ge=0, le=100)] | None
    lift: Annotated[float, Field(ge=0, le=100)] | None


class Recsys(Section):
    split: SplitSettings
    repeats: Annotated[int, Field(ge=1, le=100)]
    resamples: Annotated[int, Field(ge=100, le=100_000)]
    tuning: TuningSettings
    hpf: HpfSettings
    bnpf: BnpfSettings
    bnbp: BnbpSettings
    ccd: PenalisedSettings
    pca: TruncatedSettings
    hybrid: HybridSettings
    ials: PenalisedSettings
    ease: EaseSettings


class RecsysSettings(Section):
    recsys: Recsys
