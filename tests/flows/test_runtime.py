import errno

import pytest

from clicklens.errors import ClicklensError
from clicklens.flows.runtime.parameters import as_parameters
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.tasks.step import step


@pytest.mark.parametrize(
    ("source", "is_hidden"),
    [
        ("{name: a, database: 'board:s3cret@db/board'}", True),
        ('{"name": "a", "database": "${USER}:s3cret@db/board"}', True),
        ("{name: a, database: '${BOARD_DATABASE}', kind: views}", False),
        ("{name: a, path: /srv/database/views.csv}", False),
    ],
)
def test_prefect_is_not_sent_even_a_mistyped_database_address(make_context, source, is_hidden):
    assignment = f"sources=[{source}]"
    sent = as_parameters(make_context(assignment))["settings"]
    assert ("sources=<hidden>" if is_hidden else assignment) in sent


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
