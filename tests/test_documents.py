from datetime import date

import numpy as np
import pytest
from pydantic import ValidationError

from clicklens.documents import Document
from clicklens.store.artifacts import DamagedArtifactError, Recipe


class Tally(Document):
    FILE = "tally.json"

    day: date
    rates: list[float]


def test_a_document_comes_back_exactly_unless_its_file_was_changed(make_context):
    tally = Tally(day=date(2026, 3, 1), rates=np.random.default_rng(0).random(100) ** 50)
    artifact = make_context().artifacts.produce(Recipe("tally", 1), tally.write)
    assert Tally.read(artifact) == tally
    (artifact.path / "tally.json").write_text("{}")
    with pytest.raises(DamagedArtifactError):
        Tally.read(artifact)


def test_a_figure_that_json_cannot_hold_is_refused():
    with pytest.raises(ValidationError):
        Tally(day=date(2026, 3, 1), rates=[np.nan])
