import errno

import pytest

from clicklens.errors import ClicklensError
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.tasks.step import step


@pytest.mark.parametrize(
    ("error", "tries"),
    [
        (OSError(errno.ESTALE, "stale"), 3),
        (OSError(errno.ENOSPC, "full"), 1),
        (ClicklensError(), 1),
    ],
)
def test_only_transient_errors_are_retried(error, tries):
    calls = []

    @step
    def fail():
        calls.append(error)
        raise error

    @pipeline("failing")
    def failing():
        fail.with_options(retry_delay_seconds=0)()

    with pytest.raises(type(error)):
        failing()
    assert len(calls) == tries
