"""What a run's Logs show in Prefect's UI: our notes, its result, and a failure's message once."""

import logging
from contextlib import suppress

from prefect.exceptions import MissingContextError
from prefect.logging import get_run_logger

from clicklens import console
from clicklens.errors import ClicklensError, explain

_FAILED = "Finished in state Failed"


class _RunLog(logging.Handler):
    """Passes a message on to the flow or task that is running, if there is one."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(MissingContextError):
            get_run_logger().log(record.levelno, record.getMessage())


def log_to_runs() -> None:
    """Add our notes and warnings to the Logs."""
    console.log.addHandler(_RunLog())
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(_without_repeats)


def log_result(*lines: str) -> None:
    """For the Logs alone, since a command prints its own result."""
    console.log.info("\n".join(lines))


def _without_repeats(record: logging.LogRecord) -> bool:
    """The flow logs an error that the user can mend. Prefect would at each level, as its `repr`."""
    if record.exc_info and isinstance(record.exc_info[1], ClicklensError | OSError):
        return False
    if str(record.msg).startswith(_FAILED):
        record.msg, record.args = _FAILED, ()
    elif isinstance(record.args, tuple):  # a task that will be retried still says why
        for error in record.args:
            if isinstance(error, ClicklensError | OSError):
                record.msg = record.getMessage().replace(repr(error), explain(error))
                record.args = ()
    return True
