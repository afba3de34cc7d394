import html
import sys
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clicklens.ctr.text import tokeniser
from clicklens.ctr.text.marks import MARKS, count_marks
from clicklens.ctr.text.tokeniser import cut, read, words
from clicklens.ctr.text.words import Text


def tokenise(texts, **options):
    """A few texts are read whole, and many piece by piece. Both ways must agree."""
    column = pa.chunked_array([texts])
    whole, by_piece = tokeniser.tokenise(column, **options), read(cut(column, **options))
    assert rows_of(whole.text) == rows_of(by_piece.text)
    assert whole.marks.tolist() == by_piece.marks.tolist()
    return whole


def rows_of(text):
    ends = zip(text.offsets[:-1], text.offsets[1:], strict=True)
    return [[text.vocabulary.words[n] for n in text.tokens[start:end]] for start, end in ends]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Senior C++/C# Developer (.NET)", ["senior", "c++", "c#", "developer", ".net"]),
        ("ASP.NET, C", ["asp", ".net", "c"]),
        ("Außendienst (m/w/d)", ["aussendienst", "m", "w", "d"]),
        ("Старший ИНЖЕНЕР", ["старший", "инженер"]),
        ("看護師・Ｊａｖａ開発", ["看護", "護師", "java", "開発"]),
        ("वरिष्ठ अभियंता", ["वरिष्ठ", "अभियंता"]),
        ("Children’s nurse, 'nights'", ["children's", "nurse", "nights"]),
        ("'); drop", ["drop"]),
        ("Kranken\u00adschwester, Ärzt\u2060in", ["krankenschwester", "ärztin"]),
        ("مُهَنْدِس", ["مهندس"]),
        (r"C\+\+ / F\# / C\-level", ["c++", "f#", "c", "level"]),
    ],
)
def test_titles_give_usable_words(title, expected):
    assert words(title) == expected


def test_markup_changes_neither_words_nor_appearance():
    marked = "<p class='a'>Pay&nbsp;Is <b>GOOD</b>!</p>\r\n<style>p {}</style><li>R&amp;D</li>"
    field = tokenise(pa.array([marked, "Pay Is GOOD! R&D"]), has_markup=True)
    assert rows_of(field.text) == [["pay", "is", "good", "r", "d"]] * 2
    assert field.marks[0].tolist() == field.marks[1].tolist()


@pytest.mark.parametrize("times", [0, 1, 2])
def test_markup_is_no_word_however_often_it_was_escaped(times):
    text = "<style>p {}</style><!-- x --><a href=\"?a=1&amp;b\" id='y'>Caf&eacute;&nbsp;cook</a>"
    for _ in range(times):
        text = html.escape(text)
    field = tokenise(pa.array([text, "&#60;b&#62;Café&#x3C;/b&#x3E; co<wbr>ok"]), has_markup=True)
    assert rows_of(field.text) == [["café", "cook"]] * 2


def test_a_less_than_sign_is_not_markup():
    field = tokenise(pa.array(["shifts < 8 hours, pay > 20"]), has_markup=True)
    assert rows_of(field.text) == [["shifts", "8", "hours", "pay", "20"]]


def test_marks_are_counted():
    [marks] = tokenise(pa.array(["URGENT!! Cook, 40 hours?"])).marks
    assert dict(zip(MARKS, marks, strict=True)) == {
        "letters": 15,
        "capitals": 7,
        "digits": 2,
        "exclamation marks": 2,
        "question marks": 1,
        "other punctuation": 1,
        "words in capitals": 1,
        "capitalised words": 2,
    }


def test_every_character_is_counted_as_python_classes_it():
    codes = [
        c for c in range(sys.maxunicode) if unicodedata.category(chr(c)) not in ("Cs", "Cn", "Co")
    ]
    texts = [f"{chr(code)}A" for code in codes[:20_000]] + [chr(code) for code in codes[20_000::7]]
    expected = [
        [
            *(sum(map(test, text)) for test in (str.isalpha, str.isupper, str.isdigit)),
            *map(text.count, "!?"),
            sum(unicodedata.category(one)[0] in "PS" and one not in "!?" for one in text),
            sum(len(word) > 1 and word.isupper() for word in text.split()),
            sum(word[0].isupper() for word in text.split()),
        ]
        for text in texts
    ]
    assert count_marks(texts).tolist() == expected


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.none() | st.text("ab C+#.'\t\n\u00a0é開発!", max_size=20), max_size=6))
def test_a_column_reads_as_its_texts_do_one_by_one(texts):
    field = tokenise(pa.array(texts, pa.string()))
    assert rows_of(field.text) == [words(text or "") for text in texts]
    assert field.distinct_words.tolist() == [len(set(words(text or ""))) for text in texts]


def test_texts_keep_their_rows_when_joined_and_picked():
    joined = Text.concatenate([Text.of([["a", "b", "a"], []]), Text.of([["c", "b"]])])
    assert rows_of(joined.take(np.array([2, 1, 0, 2]))) == [
        ["c", "b"],
        [],
        ["a", "b", "a"],
        ["c", "b"],
    ]
    assert rows_of(joined.take(slice(1, 3)).compact()) == [[], ["c", "b"]]
    assert joined.counts(["b", "new", "a"]).toarray().tolist() == [[1, 0, 2], [0, 0, 0], [1, 0, 0]]
    assert joined.commonest(2) == ["b", "a"]
