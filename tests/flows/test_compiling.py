import pytest

from clicklens.flows.runtime.compiling import compiling_ahead

pytestmark = pytest.mark.system


def test_the_second_process_fits_every_model():
    with compiling_ahead() as wait:
        assert wait() == 0


def test_it_does_not_outlive_the_block():
    with compiling_ahead() as wait:
        pass
    assert wait() != 0
