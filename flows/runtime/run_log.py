"""What a run's Logs show in Prefect's UI: our notes and warnings, and errors as plain messages."""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress

from prefect.exceptions import MissingContextError
from prefect.logging import get_run_logger

from clicklens import console
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.forms import in_form_terms

# Prefect logs these for every task and hook, which would bury our own lines.
_ROUTINE = re.compile(r"Finished in state Completed\(\)|Running hook |Hook .* successfully")


class RunLog(logging.Handler):
    """Passes the console's messages on to the flow or task that is running, if there is one."""

    def __init__(self) -> None:
        super().__init__()
        self._fields: set[str] = set()

    def attach(self, fields: Iterable[str]) -> None:
        """Start logging for a flow whose form has these fields. It may be called for many."""
        self._fields.update(fields)
        console.log.addHandler(self)
        for name in ("prefect.flow_runs", "prefect.task_runs"):
            logging.getLogger(name).addFilter(self._reword)

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(MissingContextError):
            get_run_logger().log(record.levelno, record.getMessage())

    def _reword(self, record: logging.LogRecord) -> bool:
        """Name fields, not flags. An error that the user can fix needs no traceback."""
        text = record.getMessage()
        if record.exc_info and isinstance(error := record.exc_info[1], ClicklensError):
            text, record.exc_info = str(error), None
        record.msg, record.args = in_form_terms(text, self._fields), ()
        return not _ROUTINE.match(text)
