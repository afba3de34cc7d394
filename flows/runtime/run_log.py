"""What a run's Logs show in Prefect's UI, beside Prefect's own lines."""

import logging
from contextlib import suppress

from prefect.exceptions import MissingContextError
from prefect.logging import get_run_logger

from clicklens import console
from clicklens.errors import ClicklensError


class _RunLog(logging.Handler):
    """Passes a message on to the flow or task that is running, if there is one."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(MissingContextError):
            get_run_logger().log(record.levelno, record.getMessage())


_HANDLER = _RunLog()


def log_to_runs() -> None:
    """Add our notes and warnings to the Logs. Calling this again changes nothing."""
    console.log.addHandler(_HANDLER)
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(_hide_traceback)


def _hide_traceback(record: logging.LogRecord) -> bool:
    """An error that the user can fix needs no traceback."""
    if record.exc_info and isinstance(record.exc_info[1], ClicklensError):
        record.exc_info = None
    return True
