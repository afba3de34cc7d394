import shutil

import pyarrow.compute as pc
import pytest

from clicklens.errors import ClicklensError
from clicklens.reading import ratings_files, read_pairs, read_ratings, read_scores
from clicklens.settings.loading import load_settings

EDITIONS = {
    "100k": {
        "u.data": "1\t10\t4\t881250949\n2\t20\t5\t881250950\n",
        "u.item": b"10|Mis\xe9rables, Les|x\n",
        "u1.base": "1\t10\t4\t1\n",
    },
    "1m": {
        "ratings.dat": "1::10::4::881250949\n2::20::5::881250950\n",
        "movies.dat": b"10::Mis\xe9rables, Les::Drama\n",
        "users.dat": "1::F\n",
    },
    "latest": {
        "ratings.csv": "userId,movieId,rating,timestamp\r\n"
        "1,10,4.0,881250949\r\n2,20,5.0,881250950\r\n",
        "movies.csv": 'movieId,title,genres\r\n10,"Misérables, Les",Drama\r\n',
        "tags.csv": "userId,movieId,tag\r\n",
    },
}


def triples(ratings):
    return [tuple(row.values())[:3] for row in ratings.rows.to_pylist()]


@pytest.mark.parametrize("edition", EDITIONS)
def test_an_edition_as_file_folder_or_zip(write, tmp_path, edition):
    files = [write(f"in/ml/{name}", content) for name, content in EDITIONS[edition].items()]
    archive = shutil.make_archive(tmp_path / "ml", "zip", tmp_path / "in")
    for path in (files[0], files[0].parent, tmp_path / "in", tmp_path / archive):
        ratings = read_ratings(path, load_settings())
        assert triples(ratings) == [("1", "10", 4), ("2", "20", 5)]
        assert ratings.rows["timestamp"].to_pylist() == [881250949, 881250950]
        assert ratings.titles == {"10": "Misérables, Les"}
    assert ratings_files(files[0].parent) == files[:2]
    assert ratings_files(tmp_path / archive) == [tmp_path / archive]


@pytest.mark.parametrize(
    "content",
    [
        "ann,007,4.5\nbob,7,3\n",
        "ann 007 4.5\nbob   7 3\n",
        "ann;007;4,5\nbob;7;3\n",
        "Stars,Product ID,Customer\n4.5,007,ann\n3,7,bob\n",
        '{"user": "ann", "item": "007", "rating": 4.5}\n{"user": "bob", "item": 7, "rating": 3}',
    ],
)
def test_any_table_of_user_item_and_rating(write, content):
    ratings = read_ratings(write("a.txt", content), load_settings())
    assert triples(ratings) == [("ann", "007", 4.5), ("bob", "7", 3)]
    assert (ratings.rows["timestamp"].null_count, ratings.titles) == (2, {})


@pytest.mark.parametrize(
    ("times", "rating"),
    [((20, 10), 1), ((10, 20), 2), ((10, 10), 2), (("", ""), 2), ((100_000, 45_000), 1),
     (("2026-03-02", "2026-03-01"), 1)],
)  # fmt: skip
def test_the_latest_of_two_ratings_stands_and_is_counted(write, times, rating):
    content = f"user,item,rating,timestamp\na,x,1,{times[0]}\na,x,2,{times[1]}\n"
    ratings = read_ratings(write("a.csv", content), load_settings())
    assert triples(ratings) == [("a", "x", rating)]
    assert (ratings.report.read, ratings.report.loaded, ratings.report.duplicate) == (2, 1, 1)


def test_bad_rows_are_named_the_first_line_included(write):
    ratings = read_ratings(
        write("a.dat", "1::10::good\n1::20::4\n2::10\n2::20::5\n"), load_settings()
    )
    assert triples(ratings) == [("1", "20", 4), ("2", "20", 5)]
    assert "line 1: rating is not a number ('good'); line 3:" in ratings.report.notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("who,what,how\n1,2,3\n", "columns.user="),
        ("1,2,3,4,5\n3,4,5,6,7\n", "no header"),
        ("ann,up\nbob,jaws\n", "may be a header or a pair"),
        ("user,item,grade\n1,2,3\n", "columns.rating=grade or columns.count=grade"),
        ("user,item,rating\n1,2,881250949\n", "look like times"),
        ("user,item,count\n1,2,0\n", "no count is above 0"),
        ("user,item,rating\n", "no rows"),
        ("user,item,rating\n1,2,good\n", "every row is bad"),
    ],
)
def test_a_table_without_ratings_is_refused(write, content, cause):
    with pytest.raises(ClicklensError, match=cause):
        read_ratings(write("a.csv", content), load_settings())


def test_a_folder_of_several_tables_needs_a_choice(write):
    folder = write("in/a.csv", "1,2,3").parent
    write("in/b.csv", "1,2,3")
    with pytest.raises(ClicklensError, match=r"a\.csv, b\.csv"):
        read_ratings(folder, load_settings())


def test_scores(write):
    path = write("a.csv", "user,item,rating,prediction\n1,2,5,0.1\n1,3,4,-2e-3\n1,2,5,1.234\n")
    scores = read_scores(path, load_settings())
    assert (triples(scores), scores.report.duplicate) == (
        [("1", "3", -0.002), ("1", "2", 1.234)],
        1,
    )


@pytest.mark.parametrize(
    ("name", "count", "users", "titles", "undated"),
    [
        ("ml-100k", 100_000, 943, 1682, 0),
        ("ml-1m", 1_000_209, 6040, 3883, 1_000_209),
        ("ml-latest-small", 100_836, 610, 9742, 0),
    ],
)
def test_movielens(shared_data, duckdb_only, name, count, users, titles, undated):
    ratings = read_ratings(shared_data / name, load_settings())
    rows = ratings.rows
    assert (rows.num_rows, len(pc.unique(rows["user"]))) == (count, users)
    assert (len(ratings.titles), rows["timestamp"].null_count) == (titles, undated)
    assert ratings.titles["1"] == "Toy Story (1995)" and not ratings.report.notes


@pytest.mark.parametrize(
    ("content", "count", "is_timed"),
    [
        ("user,item\nu1,A\nu2,B\nu1,A\n", 2, False),
        ("u1,A\nu2,B\nu1,A\n", 2, False),
        ("u1\tA\t881250949\nu2\tB\t881250950\n", 1, True),
        ("u1,A,2026-03-01\nu2,B,2026-03-02\n", 1, True),
        ("u1,A,2026-03-01 10:00:00,3\nu2,B,2026-03-02 10:00:00,1\nu1,A,2026-03-03,1\n", 4, True),
        ("u1;A;1700000000000\nu2;B;1700000000001\n", 1, True),
        ("user,item,when,session_id\nu1,A,881250949,7\nu2,B,881250950,8\n", 1, True),
        (",user,item,kind\n0,u1,A,play\n1,u2,B,play\n", 1, False),
        ("userID\tartistID\tweight\nu1\tA\t13883\nu2\tB\t1\nu1\tA\t7\nu3\tA\t0\n", 13890, False),
        ("u1,A,900\nu2,B,1\nu1,A,2\n", 902, False),
    ],
)
def test_implicit_feedback_adds_up_and_a_time_is_no_rating(write, content, count, is_timed):
    ratings = read_ratings(write("a.txt", content), load_settings())
    assert ratings.rows.column_names == ["user", "item", "count", "timestamp"]
    assert triples(ratings) == [("u1", "A", count), ("u2", "B", 1)]
    assert ratings.rows["timestamp"].null_count == (0 if is_timed else 2)


@pytest.mark.parametrize(
    ("content", "setting", "value"),
    [
        ("1,2,90\n1,3,1\n1,4,2\n", "recsys.feedback=ratings", "rating"),
        ("user,item,rating\n1,2,90\n", "recsys.feedback=implicit", "count"),
        ("user,item,grade\n1,2,90\n", "columns.count=grade", "count"),
        ("user,item,grade\n1,2,90\n", "columns.rating=grade", "rating"),
        ("user,item,rating,count\n1,2,90,3\n", "recsys.feedback=auto", "rating"),
    ],
)
def test_settings_say_what_the_numbers_are(write, content, setting, value):
    rows = read_ratings(write("a.csv", content), load_settings(assignments=[setting])).rows
    assert rows[value][0].as_py() == 90


def test_a_test_file_is_read_like_its_training_file(write):
    train = read_ratings(write("a.csv", "1,2,4\n1,3,5\n"), load_settings())
    test = read_ratings(write("b.csv", "1,4,1\n1,5,1\n1,6,5\n"), load_settings(), like=train)
    assert test.rows["rating"].to_pylist() == [1, 1, 5]


def test_candidates_are_pairs_whatever_stands_beside_them(write):
    pairs = read_pairs(write("a.csv", "user,item,label\n1,2,0\n1,3,1\n1,2,0\n"), load_settings())
    assert pairs.rows.to_pydict() == {"user": ["1", "1"], "item": ["2", "3"]}


def test_words_that_may_be_ratings_are_not_passed_over_in_silence(write):
    ratings = read_ratings(write("a.csv", "user,item,liked\n1,2,yes\n1,3,no\n"), load_settings())
    assert "whatever stands under 'liked'" in ratings.report.notes[0]


def test_typed_headers_and_accountants_negatives(write):
    content = "user_id:token\titem_id:token\trating:float\na\tx\t(1.5)\na\ty\t2-\nb\tx\t3\n"
    ratings = read_ratings(write("shop.inter", content), load_settings()).rows
    assert ratings["rating"].to_pylist() == [-1.5, -2, 3]
