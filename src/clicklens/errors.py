"""Faults that the user can mend. A message names the file, the cause and the remedy."""


class ClicklensError(Exception):
    """A fault in the input or the workspace, shown without a traceback."""

    exit_status = 1


class UsageError(ClicklensError):
    """A wrong option or setting."""

    exit_status = 2


def explain(error: ClicklensError | OSError) -> str:
    """The message for the user. One from the operating system gets its file and a remedy."""
    if isinstance(error, ClicklensError):
        return str(error)
    where = f"{error.filename}: " if error.filename else ""
    return f"{where}{error.strerror or error}. Nothing was lost; mend that and run it again."
