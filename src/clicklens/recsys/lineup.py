"""The models to compare: ours by name, and the user's own as files of scores."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from clicklens.errors import ClicklensError, UsageError
from clicklens.recsys.models import MODELS


@dataclass(frozen=True)
class Lineup:
    models: list[str]
    score_files: dict[str, Path]

    @classmethod
    def parse(cls, models: Sequence[str] | None, scores: Sequence[str], repeats: int) -> "Lineup":
        """None is every model. Each of `scores` is NAME=FILE."""
        names = MODELS if models is None else (name.strip().lower() for name in models)
        lineup = cls([_known(name) for name in dict.fromkeys(names) if name], {})
        for entry in scores:
            lineup._add_scores(entry)
        if not lineup.models and not scores:
            raise UsageError(f"Name at least one model: {', '.join(MODELS)}.")
        if scores and repeats > 1:
            raise UsageError(
                "Scores from a file belong to one split; the others would test them on what they "
                "learned from. Set recsys.repeats=1."
            )
        return lineup

    def _add_scores(self, entry: str) -> None:
        name, _, file = entry.partition("=")
        if not file or not re.fullmatch(r"\w[\w .+-]{0,39}", name):
            raise UsageError(f"--scores takes NAME=FILE, with a short plain name, not {entry!r}.")
        if name in MODELS or name in self.score_files:
            raise UsageError(f"--scores: the name {name!r} is taken. Choose another.")
        path = Path(file).expanduser().resolve()
        if not path.is_file():
            raise ClicklensError(f"{file} is not a file. Give a table of user, item and score.")
        self.score_files[name] = path


def _known(name: str) -> str:
    if name in MODELS:
        return name
    nearest = difflib.get_close_matches(name, MODELS, n=1)
    hint = f" Did you mean {nearest[0]}?" if nearest else ""
    raise UsageError(f"There is no model {name!r}.{hint} The models: {', '.join(MODELS)}.")
