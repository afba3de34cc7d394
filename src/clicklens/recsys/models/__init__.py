"""The recommenders, by name. To add one, write its file and give it a line here."""

from collections.abc import Mapping

from clicklens.recsys.models import (
    bmf,
    bnbp,
    bnpf,
    ccd,
    ease,
    hpf,
    hybrid,
    ials,
    itemknn,
    pca,
    popularity,
    random,
    rp3beta,
)
from clicklens.recsys.models.base import Recommender

MODELS: Mapping[str, type[Recommender]] = {
    "hpf": hpf.Hpf,
    "bnpf": bnpf.Bnpf,
    "bnbp": bnbp.Bnbp,
    "ccd": ccd.Ccd,
    "bmf": bmf.Bmf,
    "pca": pca.Pca,
    "hybrid": hybrid.Hybrid,
    "ials": ials.Ials,
    "ease": ease.Ease,
    "itemknn": itemknn.ItemKnn,
    "rp3beta": rp3beta.Rp3Beta,
    "popularity": popularity.Popularity,
    "random": random.Random,
}
