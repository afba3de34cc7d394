"""Which words of a title name the profession, and which only qualify it.

A *qualifier* is a phrase such as "Senior" or "Night Shift". No list of them is built in. A phrase
is one if many titles have it, and it tells little of their profession, place or employer. So adding
or dropping a qualifier leaves the job the same kind of job, in the same town.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

from clicklens.ctr.text.tokeniser import words

Words = tuple[str, ...]

LEAST_ADS = 10
"""Nothing is said of a word that fewer ads have."""
_PART = re.compile(r" ?\([^()]*\)|.+?(?= [-–—|/] |[,;:] | ?\(|$)")
_MARKS = " -–—|/,;:()!"
_LONGEST_PREFIX, _LONGEST_TITLE = 3, 300  # in words, and in characters
_MOST_INSIDE = 0.15  # uses of a qualifier inside a profession's name, for each use as a phrase
_MOST_ALIKE_ROLES, _MOST_ALIKE_VALUES = 0.05, 0.3  # see `_excess`


@dataclass(frozen=True)
class Phrase:
    """Some words of a title, which can be taken out."""

    text: str
    rest: str
    """The title without them."""
    before: str = ""
    after: str = ""
    """One of these two is the phrase with its punctuation, as it is put before or after a title."""

    @property
    def key(self) -> Words:
        return tuple(words(self.text))


@dataclass(frozen=True)
class Qualifiers:
    known: frozenset[Words]
    pairs: frozenset[tuple[Words, ...]]
    """Those that some title has together, as none has "Junior" and "Senior"."""
    common_words: frozenset[str]
    knows_names: bool
    """Whether the ads give their places and employers, so that none passes for a qualifier."""

    @classmethod
    def learn(
        cls, titles: Sequence[str], columns: Mapping[str, Sequence[str | None]], knows_names: bool
    ) -> "Qualifiers":
        """`columns` hold each ad's employer, industry and places."""
        roles = [_opening(title) for title in titles]
        uses: dict[Words, dict[int, Words]] = defaultdict(dict)
        for row, title in enumerate(titles):
            for phrase in _phrases(title):
                uses[phrase.key][row] = _opening(phrase.rest)
        sizes = range(1, _LONGEST_PREFIX + 1)
        inside = Counter(
            span
            for role in roles
            for span in {role[at : at + size] for at in range(1, len(role)) for size in sizes}
        )
        whole, usual_role = set(roles), _alike(roles)
        usual = {name: _alike(values) for name, values in columns.items()}

        def qualifies(key: Words, rests: dict[int, Words]) -> bool:
            return (
                len(rests) >= LEAST_ADS
                and all(word.isalpha() and len(word) > 1 for word in key)
                # "Marketing" also stands inside titles, as in "Senior Marketing Manager".
                and inside[key] <= _MOST_INSIDE * len(rests)
                # "Part Time" leaves a title that other ads have, and "Part" does not.
                and 3 * sum(rest in whole for rest in rests.values()) >= len(rests)
                and _excess(list(rests.values()), usual_role) <= _MOST_ALIKE_ROLES
                and all(
                    _excess([values[row] for row in rests], usual[name]) <= _MOST_ALIKE_VALUES
                    for name, values in columns.items()
                )
            )

        known = {key for key, rests in uses.items() if qualifies(key, rests)}
        by_title = defaultdict(list)
        for key in known:
            for row in uses[key]:
                by_title[row].append(key)
        pairs = {pair for keys in by_title.values() for pair in permutations(keys, 2)}
        holders = Counter(word for title in titles for word in set(words(title[:_LONGEST_TITLE])))
        common = {word for word, count in holders.items() if count >= LEAST_ADS}
        return cls(frozenset(known), frozenset(pairs), frozenset(common), knows_names)

    def of(self, title: str) -> list[Phrase]:
        """The title's qualifiers. Of two that start it, the longer."""
        found = [phrase for phrase in _phrases(title) if phrase.key in self.known]
        return [one for one in found if one.before][-1:] + [one for one in found if one.after]

    def role(self, title: str) -> Words:
        """The words that name the profession."""
        while found := self.of(title):
            title = found[0].rest
        return _opening(title)

    def pieces(self, title: str) -> list[Phrase]:
        """The qualifiers, and each other common word."""
        found, written = self.of(title), title[:_LONGEST_TITLE].split()
        left = self.common_words - {word for phrase in found for word in phrase.key}
        for one in dict.fromkeys(written):
            rest = " ".join(other for other in written if other != one)
            if words(one) and left.issuperset(words(one)) and words(rest):
                found.append(Phrase(one.strip(_MARKS), rest))
        return found

    def additions(self, title: str, similar: Sequence[str]) -> dict[str, str]:
        """The qualifiers that `similar` titles give this profession, each with the longer title."""
        own, held, role = self.of(title), set(words(title)), self.role(title)
        similar = [one for one in similar if self.role(one) == role]
        forms = Counter((p.key, p.text, p.before, p.after) for one in similar for p in self.of(one))
        longer: dict[Words, tuple[str, str]] = {}
        for (key, text, before, after), _ in forms.most_common():
            goes_with = held.isdisjoint(key) and all((key, one.key) in self.pairs for one in own)
            # What follows a title may be the name of a town or an employer.
            if goes_with and (self.knows_names or not after):
                longer.setdefault(key, (text, f"{before}{title.rstrip('!')}{after}"))
        return dict(longer.values())


def _parts(title: str) -> list[str]:
    """The title "Cook - Nights (Hybrid)" has "Cook", " - Nights" and " (Hybrid)"."""
    return _PART.findall(" ".join(title[:_LONGEST_TITLE].split()))


def _opening(title: str) -> Words:
    return next(filter(None, (tuple(words(part)) for part in _parts(title))), ())


def _phrases(title: str) -> Iterator[Phrase]:
    """The first words of the first part, and each part as a whole."""
    first, *later = _parts(title) or [""]
    written, found = first.split(), []
    for size in range(1, min(len(written), _LONGEST_PREFIX + 1)):
        text = " ".join(written[:size])
        found.append(Phrase(text, " ".join(written[size:]) + "".join(later), before=f"{text} "))
    found.append(Phrase(first.strip(_MARKS), "".join(later).strip(_MARKS), before=f"{first} - "))
    for at, part in enumerate(later):
        rest = "".join([first, *later[:at], *later[at + 1 :]])
        found.append(Phrase(part.strip(_MARKS), rest, after=part.rstrip("!")))
    return (phrase for phrase in found if phrase.key and words(phrase.rest))


def _alike(values: Sequence[Hashable]) -> float:
    """The chance that two of the ads have the same value. Missing values do not count."""
    counts = Counter(filter(None, values))
    return sum(n * (n - 1) for n in counts.values()) / max(counts.total() * (counts.total() - 1), 1)


def _excess(values: Sequence[Hashable], usual: float) -> float:
    """0 if these ads are no more alike than any, and 1 if all have one value."""
    return (_alike(values) - usual) / (1 - usual) if usual < 1 else 0.0
