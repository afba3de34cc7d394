"""What a run is asked to compare, and on which files. Checked before any work starts."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from clicklens.errors import ClicklensError, UsageError
from clicklens.recsys.forward import OURS
from clicklens.recsys.models import MODELS
from clicklens.recsys.own_model import find_class


@dataclass(frozen=True)
class RatingFiles:
    train: Path
    """All the ratings, unless `test` is given."""
    test: Path | None = None
    validation: Path | None = None
    candidates: Path | None = None

    @classmethod
    def parse(
        cls,
        train: Path | None,
        test: Path | None,
        validation: Path | None,
        candidates: Path | None,
        clicks: bool,
    ) -> "RatingFiles | None":
        """None stands for the board's own clicks."""
        if clicks:
            if train or test or validation or candidates:
                raise UsageError("--clicks reads the warehouse, and takes no file of ratings.")
            return None
        if train is None:
            raise UsageError("Give a file of ratings, or --clicks for the board's own clicks.")
        if validation and not test:
            raise UsageError("--validation belongs to a given split. Give --test too.")
        files = cls(train, test, validation, candidates)
        for path in files.by_role.values():
            if not path.exists():
                raise ClicklensError(
                    f"{path} does not exist. Give a file of ratings, its folder or its zip."
                )
        return files

    @property
    def by_role(self) -> dict[str, Path]:
        return {role: path for role, path in vars(self).items() if path}


@dataclass(frozen=True)
class ModelList:
    """Our models by name, and the user's own as classes or as files of scores."""

    models: list[str]
    score_files: dict[str, Path]

    @classmethod
    def parse(
        cls, models: Sequence[str] | None, scores: Sequence[str], repeats: int
    ) -> "ModelList":
        """None is every model. Each of `scores` is NAME=FILE."""
        names = MODELS if models is None else map(str.strip, models)
        model_list = cls(list(dict.fromkeys(_known(name) for name in names if name)), {})
        for entry in scores:
            model_list._add_scores(entry)
        if not model_list.models and not scores:
            raise UsageError(f"Name at least one model: {', '.join(MODELS)}.")
        if scores and repeats > 1:
            raise UsageError(
                "Scores from a file belong to one split; the others would test them on what they "
                "learned from. Set recsys.repeats=1."
            )
        return model_list

    @property
    def stages(self) -> tuple[list[str], list[str]]:
        """The models that stand alone, with any that others build on; and those others."""
        later = [name for name in self.models if name in MODELS and MODELS[name].builds_on]
        needed = (other for name in later for other in MODELS[name].builds_on)
        return [name for name in dict.fromkeys([*self.models, *needed]) if name not in later], later

    def _add_scores(self, entry: str) -> None:
        name, _, file = entry.partition("=")
        if not file or not re.fullmatch(r"\w[\w .+-]{0,39}", name):
            raise UsageError(f"--scores takes NAME=FILE, with a short plain name, not {entry!r}.")
        if name in (*MODELS, OURS) or name in self.score_files:
            raise UsageError(f"--scores: the name {name!r} is taken. Choose another.")
        path = Path(file).expanduser().resolve()
        if not path.is_file():
            raise ClicklensError(f"{file} is not a file. Give a table of user, item and score.")
        self.score_files[name] = path


def _known(name: str) -> str:
    if ":" in name:
        find_class(name)
        return name
    if name.lower() in MODELS:
        return name.lower()
    nearest = difflib.get_close_matches(name.lower(), MODELS, n=1)
    hint = f" Did you mean {nearest[0]}?" if nearest else ""
    raise UsageError(
        f"There is no model {name!r}.{hint} The models: {', '.join(MODELS)}, or module:Class."
    )
