"""References to the stored steps of an evaluation, each with those that it was made from."""

from dataclasses import dataclass

from clicklens.recsys.dataset import Dataset
from clicklens.recsys.own_model import OwnModel
from clicklens.recsys.score_file import ScoreFile
from clicklens.recsys.scorer import Scorer
from clicklens.recsys.splits import RatingSplit
from clicklens.recsys.storage import load_model
from clicklens.store.artifacts import Artifact


@dataclass(frozen=True)
class StoredSplit:
    ratings: Artifact
    parts: Artifact
    seed: int

    def load(self) -> RatingSplit:
        return RatingSplit.load(Dataset.load(self.ratings), self.parts)


@dataclass(frozen=True)
class FittedModel:
    """A fitted model or a file of scores, on one split."""

    name: str
    split: StoredSplit
    artifact: Artifact
    own_model: OwnModel | None = None
    """A user's class cannot be stored, so it travels as it is."""

    def scorer(self) -> Scorer:
        if self.artifact.kind == "score-file":
            return ScoreFile.load(self.artifact)
        return self.own_model or load_model(self.name, self.artifact)


@dataclass(frozen=True)
class SkippedModel:
    """A model that cannot be fitted to these ratings. The others are compared without it."""

    name: str
    reason: str


@dataclass(frozen=True)
class StoredEvaluation:
    fitted_model: FittedModel
    artifact: Artifact
