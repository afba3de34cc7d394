import json
from dataclasses import dataclass

import numpy as np
import pytest

from clicklens.ctr.packing import pack, storable, unpack
from clicklens.errors import ClicklensError


@storable("test_curve")
@dataclass(frozen=True)
class RenamedCurve:
    points: np.ndarray


def stored_as(folder, name):
    pack(RenamedCurve(np.arange(3)), folder, "curve")
    path = folder / "curve.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"class": name}))
    return unpack(folder.joinpath, "curve")


def test_a_class_is_stored_under_its_tag_and_not_its_name(tmp_path):
    pack(RenamedCurve(np.arange(3)), tmp_path, "curve")
    assert json.loads((tmp_path / "curve.json").read_text())["class"] == "test_curve"


def test_the_tag_loads_its_class(tmp_path):
    curve = stored_as(tmp_path, "test_curve")
    assert type(curve) is RenamedCurve and curve.points.tolist() == [0, 1, 2]


def test_an_unknown_tag_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ClicklensError, match="newer clicklens"):
        stored_as(tmp_path, "RenamedCurve")


def test_a_second_class_cannot_take_a_tag():
    with pytest.raises(TypeError, match="RenamedCurve"):
        storable("test_curve")(dataclass(type("Other", (), {})))
