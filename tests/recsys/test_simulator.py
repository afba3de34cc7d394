import pytest

from clicklens.reading import read_ratings
from clicklens.recsys.simulator import simulate_ratings, write_ratings


def test_the_files_read_as_movielens_does(tmp_path, make_context):
    read = read_ratings(write_ratings(tmp_path, 60, 50, 700), make_context().settings)
    assert (read.report.loaded, read.report.duplicate) == (700, 0)
    assert set(read.rows["rating"].to_pylist()) == {1, 2, 3, 4, 5}
    assert read.titles["1"] == "Action film 1"


def test_the_seed_decides():
    first, again, other = (simulate_ratings(60, 50, 700, seed)[0] for seed in (0, 0, 1))
    assert first == again != other


def test_too_many_ratings_are_refused():
    with pytest.raises(ValueError, match="quarter"):
        simulate_ratings(10, 10, 90, 0)
