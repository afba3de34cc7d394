"""Words without their accents, so that `developpeur` finds `Développeur`, and the reverse.

Only matching ignores accents. The tokeniser keeps them, and so do the weights of an ad's wording.
Only Latin and Greek letters lose theirs. Elsewhere a mark makes another letter, as in й or が.
"""

import unicodedata
from functools import lru_cache

from clicklens.ctr.search.views import query_words

_LATIN_AND_GREEK = map(chr, [*range(0xC0, 0x250), *range(0x386, 0x3CF), *range(0x1E00, 0x1FFD)])
_UNDECOMPOSED = {"ı": "i", "ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "æ": "ae", "œ": "oe"}
# An accent that is a character of its own marks stress, or is the dot of a lower-cased İ.
_LOOSE_ACCENTS = dict.fromkeys(map(chr, range(0x300, 0x370)), "")
_BASES = {letter: unicodedata.normalize("NFD", letter)[0] for letter in _LATIN_AND_GREEK}
_PLAIN = str.maketrans(_BASES | _UNDECOMPOSED | _LOOSE_ACCENTS)


def unaccented(word: str) -> str:
    """Of a word as the tokeniser gives it."""
    return word if word.isascii() else word.translate(_PLAIN) or word


@lru_cache(maxsize=2**15)
def unaccented_query(query: str) -> str:
    return " ".join(map(unaccented, query_words(query))) or query
