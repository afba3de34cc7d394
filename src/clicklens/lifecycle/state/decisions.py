"""What the gate or an operator decided about a model or a day, and on which grounds."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Literal

from pydantic import Field

from clicklens.documents import Figures

NO_GAIN = 0.0005  # anything less is shown as 0.0%

Action = Literal["promoted", "accepted", "refused", "withheld", "rolled back", "released"]
"""`accepted` passed the gate for a day before the live model's; `withheld` was not allowed live."""

Rule = Literal["no promote", "preset", "first model", "newer model", "paused", "by hand"]

_RULES: dict[Rule, str] = {
    "no promote": "A run with --no-promote does not promote.",
    "preset": "A run with --preset does not promote.",
    "first model": "The first model always goes live.",
    "newer model": "The live model is newer.",
    "paused": "Promotion is paused since a rollback, until `clicklens models release`.",
    "by hand": "By hand.",
}


class Excess(Figures):
    """A candidate's loss over that of the model before it, less one. Above 0 it is worse."""

    value: float
    is_clear: bool
    """True if the candidate is worse by more than the tolerance, beyond doubt."""

    @property
    def verdict(self) -> str:
        if self.is_clear:
            return "clearly worse"
        return "not clearly worse" if self.value > 0 else "no worse"


class Gain(Figures):
    """The share of a simpler model's log loss that a part of the candidate saves."""

    value: float
    is_harmful: bool
    """True if it loses by more than the tolerance, beyond doubt."""

    def in_words(self, outcome: str) -> str:
        return f"{self.value:z.1%} on {outcome}{' (a clear loss)' * self.is_harmful}"


class Grounds(Figures):
    """The figures by which the gate judged a candidate."""

    gain: float
    min_gain: float
    test_gain: float | None = None
    new_jobs: int
    excess: Excess | None = None
    search_gain: float | None = None
    search_excess: Excess | None = None
    rests_on_search: bool
    application_gain: Gain | None = None
    application_excess: Excess | None = None
    user_gains: dict[str, Gain] = Field(default_factory=dict)
    """By outcome."""

    @property
    def is_worse(self) -> bool:
        """Whether any part is clearly worse than the live model's, or than doing without it."""
        excesses = self.excess, self.search_excess, self.application_excess
        gains = self.application_gain, *self.user_gains.values()
        return any(one and one.is_clear for one in excesses) or any(
            one and one.is_harmful for one in gains
        )

    def sentences(self) -> Iterator[str]:
        passes = "passes" if self.gain > self.min_gain else "does not pass"
        limit = f"gate.min_gain ({self.min_gain:.1%})"
        yield f"Its validation gain of {self.gain:.1%} {passes} {limit}."
        if self.test_gain is not None and self.test_gain < NO_GAIN:
            yield f"On the test jobs it does not beat a constant (gain {self.test_gain:z.1%})."
        if excess := self.excess:
            yield (
                f"On {self.new_jobs:,} jobs that are new to both, it is {excess.verdict} than the "
                f"model before it (KL {excess.value:+.1%})."
            )
        if self.search_gain is not None:
            enough = ", which is enough by itself" if self.rests_on_search else ""
            gained = f"{self.search_gain:z.1%} on clicks"
            yield f"Its search model gains {gained} over position alone{enough}."
        yield from _against_the_live_one(self.search_excess)
        if gain := self.application_gain:
            yield f"It gains {gain.in_words('applications')} over one rate for all clicks."
        yield from _against_the_live_one(self.application_excess)
        if gains := [gain.in_words(outcome) for outcome, gain in self.user_gains.items()]:
            yield f"Users' histories gain {' and '.join(gains)}."


def _against_the_live_one(excess: Excess | None) -> Iterator[str]:
    if excess:
        yield f"That is {excess.verdict} than the one before it (log loss {excess.value:+z.1%})."


class Decision(Figures):
    """A rollback names the model that it restores. A release names a day, or else ends a pause."""

    action: Action
    model: str | None = None
    day: date | None = None
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    rule: Rule | None = None
    """What settled the matter, if the figures alone did not."""
    grounds: Grounds | None = None
    is_weak: bool = False
    """True if the model gains too little over a constant to be trusted."""
    replaced: str | None = None
    """The model that a rollback took out."""
    quote: str | None = None
    """The reason, if only its words are known."""

    @property
    def makes_live(self) -> bool:
        return self.action in ("promoted", "rolled back")

    @property
    def reason(self) -> str:
        if self.quote:
            return self.quote
        if self.action == "rolled back":
            return f"From {self.replaced}."
        if self.action == "released":
            resumed = "Runs may promote again."
            return f"{self.day} counts again from the next run." if self.day else resumed
        rule = [_RULES[self.rule]] if self.rule else []
        return " ".join([*rule, *(self.grounds.sentences() if self.grounds else ())])

    def repeats(self, other: "Decision") -> bool:
        """Whether the two differ only in when they were made."""
        return self.model_copy(update={"at": other.at}) == other
