"""Faults that the user can mend. A message names the file, the cause and the remedy."""


class ClicklensError(Exception):
    """A fault in the input or the workspace, shown without a traceback."""

    exit_status = 1


class UsageError(ClicklensError):
    """A wrong option or setting."""

    exit_status = 2
