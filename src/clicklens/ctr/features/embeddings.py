"""The meaning of the title, as a sentence embedding."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.group import EVEN_SIGMA, Contributions, require_text
from clicklens.ctr.packing import storable
from clicklens.ctr.text.encoder import embed, load_encoder
from clicklens.errors import ClicklensError
from clicklens.settings.ctr import FeatureSettings


@storable("embedding_group")
@dataclass(frozen=True)
class Embedding:
    name: str
    sigma: float
    encoder: str
    fingerprint: str
    mean: Floats

    @property
    def columns(self) -> list[str]:
        return [f"title meaning, dimension {n}" for n in range(len(self.mean))]

    def require_encoder(self) -> None:
        if load_encoder(self.encoder).fingerprint != self.fingerprint:
            raise ClicklensError(
                f"The encoder {self.encoder} is not the one that this model was trained with. "
                "Put the earlier one back, or train a new model with `clicklens run`."
            )

    def transform(self, jobs: Jobs, folds: Ints) -> Floats:
        self.require_encoder()
        return _vectors(jobs, self.encoder) - self.mean

    def explain(self, jobs: Jobs, folds: Ints, coef: Floats) -> Contributions:
        total = self.transform(jobs, folds) @ coef
        return Contributions(["meaning of the title"], sparse.csr_array(total[:, None]))


def learn(jobs: Jobs, settings: FeatureSettings) -> Embedding | None:
    if not settings.embeddings.enabled:
        return None
    require_text(jobs, "title")
    encoder = settings.embeddings.model
    mean = _vectors(jobs, encoder).mean(axis=0, dtype=float).astype(np.float32)
    return Embedding("title meaning", EVEN_SIGMA, encoder, load_encoder(encoder).fingerprint, mean)


def _vectors(jobs: Jobs, encoder: str) -> Floats:
    cache = jobs.cache and jobs.cache / "embeddings"
    return embed(jobs.titles.to_pylist(), encoder, cache)
