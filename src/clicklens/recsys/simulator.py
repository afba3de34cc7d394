"""Made-up ratings, in which what people watch and how they rate it are related but not the same.

Each user has a few favourite genres, and watches their popular films. A rating is the film's
quality, the user's leniency, their liking for the genre, a taste that viewing does not show, and
noise.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from clicklens.recsys.matrix import Floats, Integers

GENRES = (
    "Action", "Animation", "Comedy", "Crime", "Documentary", "Drama",
    "Fantasy", "Horror", "Musical", "Romance", "Thriller", "Western",
)  # fmt: skip
_TASTES = 4
_FIRST_SECOND, _SPAN_SECONDS = 1_700_000_000, 365 * 86_400


def write_ratings(
    folder: Path, users: int = 800, items: int = 600, ratings: int = 40_000, seed: int = 0
) -> Path:
    """Write ratings.csv and movies.csv as MovieLens does, and return the first."""
    table, titles = simulate_ratings(users, items, ratings, seed)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "ratings.csv"
    pyarrow.csv.write_csv(table.rename_columns(["userId", "movieId", "rating", "timestamp"]), path)
    movies = pa.table({"movieId": np.arange(1, items + 1), "title": titles})
    pyarrow.csv.write_csv(movies, folder / "movies.csv")
    return path


def simulate_ratings(users: int, items: int, ratings: int, seed: int) -> tuple[pa.Table, list[str]]:
    """User, item, rating and timestamp, with ids from 1; and the items' titles."""
    if ratings > users * items // 4:
        raise ValueError("at most a quarter of the cells can be rated")
    random = np.random.default_rng(seed)
    genre, fame = np.arange(items) % len(GENRES), random.normal(0, 1.2, items)
    liking = random.dirichlet(np.full(len(GENRES), 0.25), users)
    user, item = _watch(liking, genre, np.exp(fame), ratings, random)
    quality, leniency = 0.15 * fame + random.normal(0, 0.4, items), random.normal(0, 0.35, users)
    stars = 3 + quality[item] + leniency[user] + liking[user, genre[item]]
    for _ in range(_TASTES):
        stars += 0.25 * random.normal(size=users)[user] * random.normal(size=items)[item]
    columns = {
        "user": user + 1,
        "item": item + 1,
        "rating": np.clip(np.rint(random.normal(stars, 0.6)), 1, 5),
        "timestamp": _FIRST_SECOND + random.integers(_SPAN_SECONDS, size=ratings),
    }
    titles = [f"{GENRES[kind]} film {n // len(GENRES) + 1}" for n, kind in enumerate(genre)]
    return pa.table(columns), titles


def _watch(
    liking: Floats, genre: Integers, popularity: Floats, ratings: int, random: np.random.Generator
) -> tuple[Integers, Integers]:
    """Draw `ratings` distinct pairs of user and item."""
    activity = random.lognormal(0, 0.7, len(liking))
    cells = np.zeros(0, np.int64)
    while len(cells) < ratings:
        drawn = [cells]
        for kind in np.unique(genre):
            films, fans = np.flatnonzero(genre == kind), activity * (liking[:, kind] + 0.005)
            size = ratings // (2 * len(GENRES)) + 1
            viewers = np.repeat(np.arange(len(fans)), random.multinomial(size, fans / fans.sum()))
            seen = random.choice(films, size, p=popularity[films] / popularity[films].sum())
            drawn.append(viewers * len(genre) + seen)
        merged = np.sort(np.concatenate(drawn))
        cells = merged[np.diff(merged, prepend=-1) > 0]
    return np.divmod(cells[random.permutation(len(cells)) < ratings], len(genre))
