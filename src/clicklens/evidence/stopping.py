"""Users who leave a page after a click. For them a better order moves clicks up, but adds few.

A user is still on the page at position k with the chance

    staying(k) = product over the positions j above k of (1 - stop x ctr(j) x e(j)^(1 - in_order))

and sees that position with the chance e(k) x staying(k). `stop` is the chance of leaving after a
click. `in_order` is 1 if whoever sees an ad has seen all those above it, as in the dependent click
model, and 0 if each position is seen independently. With `stop` 0 only the position matters.

Both are learned from how often a click is followed by another further down the page. The position
curve of the logs is e(k) times the usual staying(k), so that gives e.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax, xlogy

from clicklens.ctr.arrays import Floats, Ints, ratio
from clicklens.evidence.pages import Pages

_STOP, _IN_ORDER = (grid.ravel() for grid in np.mgrid[0:1:101j, 0:1:21j])
_HIGHEST_CTR = 0.9
_LEAST_SPREAD = 1e-6  # so that all rows weigh the same where no ad moves
_DISPERSION = 2.0  # three clicks on a page make three pairs, which are not independent
_PRIOR_PAIRS = 10.0  # pairs of clicks that speak for users who are all alike
_ROUNDS, _NEWTON_STEPS = 3, 5


@dataclass(frozen=True)
class Stopping:
    """How well each way of browsing explains the pages. A way is one `stop` and one `in_order`."""

    ctr: Floats
    """For each row of the pages, the chance of a click if seen, among users who click."""
    exposed: Floats
    """Ways x positions: e(k)^(1 - in_order)."""
    usual_staying: Floats
    """Ways x positions."""
    likelihood: Floats

    @classmethod
    def learn(cls, pages: Pages, curve: Floats, errors: Floats, spreads: Floats) -> "Stopping":
        """`curve[k - 1]` is the position curve of the logs, and covers every position.
        `errors` are the standard errors of its logarithm.

        `spreads` is each row's weight in that curve. The curve comes mostly from popular queries,
        whose ads are better and whose users stop sooner, so the usual staying must be theirs.
        """
        at = pages.position - 1
        seen = curve[at]
        for _ in range(_ROUNDS):  # how good an ad is depends on how often it was seen, and back
            expected = _calibrated(pages, seen)
            keenness = _keenness(pages, expected)
            ctr = np.minimum(keenness * expected / seen, _HIGHEST_CTR)
            rivals = _usual_rivals(pages, expected * (spreads + _LEAST_SPREAD), ctr, len(curve))
            exposed, staying, after_click = _browse(rivals, curve)
            # No more users can see a position than are left on the page.
            is_possible = (staying >= np.minimum(curve / np.exp(3 * errors), 1)).all(axis=1)
            fits = _log_likelihood(pages, keenness * expected, after_click)
            found = cls(ctr, exposed, staying, softmax(np.where(is_possible, fits, -np.inf)))
            seen = curve[at] * found._staying(found.likeliest, pages, pages.position, ctr)
        return found

    @property
    def likeliest(self) -> int:
        return int(self.likelihood.argmax())

    @property
    def stop(self) -> float:
        return float(_STOP[self.likeliest])

    @property
    def least_stop(self) -> float:
        """The lower end of a 95% interval for `stop`."""
        return float(_STOP[self.likelihood.cumsum().searchsorted(0.025)])

    def draw(self, count: int, random: np.random.Generator) -> Ints:
        return random.choice(len(self.likelihood), count, p=self.likelihood)

    def factors(self, pages: Pages, ways: Ints) -> Floats:
        """Ways x clicks: by how much the ads above a click change the ratio for its move."""
        has_click = pages.total(pages.is_clicked) > 0
        pages, ctr = pages.take(has_click), self.ctr[has_click]
        order = np.lexsort((pages.moved, pages.page))
        moved_to = np.argsort(order)[pages.is_clicked]
        return np.array(
            [
                self._staying(way, pages, pages.moved[order], ctr[order])[moved_to]
                / self._staying(way, pages, pages.position, ctr)[pages.is_clicked]
                for way in ways
            ]
        )

    def _staying(self, way: int, pages: Pages, position: Ints, ctr: Floats) -> Floats:
        """Each row's chance that the user is still there, over the usual one at its position."""
        leaving = _STOP[way] * ctr * self.exposed[way, position - 1]
        own = np.exp(pages.above(np.log1p(-leaving)))
        staying: Floats = own / self.usual_staying[way, position - 1]
        return staying


def _log_likelihood(pages: Pages, expected: Floats, after_click: Floats) -> Floats:
    """Of the numbers of clicks that follow a click at each position, as Poisson counts."""
    further, due = (
        np.bincount(pages.position - 1, pages.is_clicked * pages.below(one), after_click.shape[1])
        for one in (pages.is_clicked, expected)
    )
    rates = (after_click * due).clip(min=1e-9)
    fits: Floats = (xlogy(further, rates) - rates).sum(axis=1) / _DISPERSION
    return fits


def _calibrated(pages: Pages, seen: Floats) -> Floats:
    """Each row's expected clicks: a Poisson regression on the model's chance and the position.

    The position stands for what the board's engine knows of an ad and the model does not.
    """
    design = np.column_stack([np.ones(len(seen)), np.log(pages.chance), np.log(pages.position)])
    clicks, expected = pages.weight * pages.is_clicked, pages.weight * pages.chance * seen
    expected *= clicks.sum() / expected.sum()
    for _ in range(_NEWTON_STEPS):
        step = np.linalg.lstsq(design.T * expected @ design, (clicks - expected) @ design)[0]
        expected *= np.exp(design @ step / max(1, np.abs(step[1:]).max()))
    return expected / pages.weight


def _keenness(pages: Pages, expected: Floats) -> float:
    """How much more a user who has clicked is apt to click, judged by that user's other pages.

    Unless this is allowed for, keen users' second clicks hide that others stop.
    """
    firsts = np.flatnonzero(np.diff(pages.page, prepend=-1))
    user = np.unique(pages.user[firsts], return_inverse=True)[1]
    visits = np.bincount(user)

    def pairs(values: Floats) -> float:
        by_page = np.add.reduceat(pages.weight * values, firsts)
        products = np.bincount(user, by_page) ** 2 - np.bincount(user, by_page**2)
        return float((products / visits).sum() / pages.weight.mean() ** 2) + _PRIOR_PAIRS

    return max(pairs(1.0 * pages.is_clicked) / pairs(expected), 1)


def _usual_rivals(pages: Pages, expected: Floats, ctr: Floats, depth: int) -> Floats:
    """The mean `ctr` of the first, second, ... other ad on the page of a clicked ad."""
    at = np.concatenate([pages.position - 1, np.maximum(pages.position - 2, 0)])
    weights = np.tile(pages.weight, 2) * np.concatenate(
        [pages.below(expected), pages.above(expected)]
    )
    totals = np.bincount(at, weights * np.tile(ctr, 2), depth), np.bincount(at, weights, depth)
    return ratio(*totals).clip(0, _HIGHEST_CTR)


def _browse(rivals: Floats, curve: Floats) -> tuple[Floats, Floats, Floats]:
    """For each way and position: e^(1 - in_order), the usual staying, and the factor by which a
    click there changes the clicks further down."""
    exposed, staying, after_click = np.ones((3, len(curve) + 1, len(_STOP)))
    for at, (ctr, logged) in enumerate(zip(rivals, curve, strict=True)):
        seen = np.minimum(logged / staying[at], 1)
        exposed[at] = seen ** (1 - _IN_ORDER)
        staying[at + 1] = staying[at] * (1 - _STOP * ctr * exposed[at])
        after_click[at] = (1 - _STOP) / (staying[at + 1] * seen**_IN_ORDER)
    return exposed[:-1].T, staying[:-1].T, after_click[:-1].T
