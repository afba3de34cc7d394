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


class InvalidField(UsageError):
    """A wrong value in a call or a request. `place` leads to it, as ("jobs", 3, "bid") does."""

    def __init__(self, place: tuple[str | int, ...], fault: str) -> None:
        super().__init__(place, fault)
        self.place, self.fault = place, fault

    def __str__(self) -> str:
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.place)
        return f"{path[1:]} {self.fault.rstrip('.')}."
