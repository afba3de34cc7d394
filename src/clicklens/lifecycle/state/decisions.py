"""What the gate or an operator decided about a model or a day, and on which grounds."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Literal

from pydantic import Field

from clicklens.ctr.wording import ONE_RATE, less_error
from clicklens.documents import Figures

NO_GAIN = 0.0005  # anything less is shown as 0.0%

Action = Literal["promoted", "accepted", "refused", "withheld", "rolled back", "released"]
"""`accepted` passed the gate for a day before the live model's; `withheld` was not allowed live."""

Rule = Literal["no promote", "preset", "first model", "newer model", "paused", "by hand"]

_RULES: dict[Rule, str] = {
    "no promote": "A run with --no-promote puts no model live.",
    "preset": "A run with --preset puts no model live.",
    "first model": "The first model always goes live.",
    "newer model": "The live model is newer.",
    "paused": "Since a rollback, no new model goes live until you run `clicklens models release`.",
    "by hand": "By hand.",
}


class Excess(Figures):
    """A candidate's loss over that of the model before it, less one. Above 0 it is worse."""

    value: float
    is_clear: bool
    """True if the candidate is worse by more than the tolerance, beyond doubt."""
    side: int = 0
    """1 if it is worse by more than chance explains, -1 if it is so much better, and else 0."""

    @property
    def verdict(self) -> str:
        if self.is_clear:
            return "clearly worse"
        return {-1: "better", 0: "neither clearly better nor worse", 1: "slightly worse"}[self.side]


class Gain(Figures):
    """The share of a simpler model's log loss that a part of the candidate saves."""

    value: float
    is_harmful: bool
    """True if it loses by more than the tolerance, beyond doubt."""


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

    def checks(self) -> Iterator[tuple[str, bool]]:
        """A sentence for each check, and whether it counts against the candidate."""
        is_low = self.gain <= self.min_gain
        short = f"falls short: it must save over {self.min_gain:.1%} (the setting gate.min_gain)"
        yield (
            f"On the ads kept aside for tuning, it makes {less_error(self.gain)} than {ONE_RATE}. "
            f"That {short if is_low else 'passes this check'}.",
            is_low and not self.rests_on_search,
        )
        if self.test_gain is not None and self.test_gain < NO_GAIN:
            yield f"On the test ads, it does no better than {ONE_RATE}.", False
        if self.search_gain is not None:
            enough = ", which is enough by itself" if self.rests_on_search else ""
            gained = f"{less_error(self.search_gain)} than judging by position alone{enough}"
            yield f"On unseen searches, it makes {gained}.", self.search_gain < 0
        excesses = {
            f"On {self.new_jobs:,} ads that are new to both": self.excess,
            "At predicting clicks in searches": self.search_excess,
            "At predicting applications": self.application_excess,
        }
        for where, excess in excesses.items():
            if excess:
                compared = f"{excess.verdict} than the model before it"
                yield f"{where}, it is {compared} ({less_error(-excess.value)}).", excess.is_clear
        parts = {"Its prediction of applications": self.application_gain} | {
            f"Its use of each user's history to predict {outcome}": gain
            for outcome, gain in self.user_gains.items()
        }
        for part, gain in parts.items():
            if gain and gain.is_harmful:
                yield f"{part} does clear harm ({less_error(gain.value)} than without it).", True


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
        checks = self.grounds.checks() if self.grounds else ()
        return " ".join([*rule, *(sentence for sentence, _ in checks)])

    @property
    def main_reason(self) -> str:
        """Only the rule that settled the matter, or the checks that the model failed."""
        if self.rule:
            return "" if self.rule == "by hand" else _RULES[self.rule]
        if self.action != "refused":
            return ""
        checks = self.grounds.checks() if self.grounds else ()
        return " ".join(sentence for sentence, has_failed in checks if has_failed) or self.reason

    def repeats(self, other: "Decision") -> bool:
        """Whether the two differ only in when they were made."""
        return self.model_copy(update={"at": other.at}) == other
