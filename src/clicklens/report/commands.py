"""The commands that our sentences quote between backticks, made ready to paste."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

# A quoted argument, such as a file name, may hold a backtick.
_COMMAND = r"""`(clicklens (?:'[^']*'|"[^"]*"|[^`'"])*)`"""
# Text from the logs stands between curly quotes. It may hold them too, so the last one ends it.
_QUOTATION_OR_COMMAND = re.compile(f"“.*”|{_COMMAND}", re.DOTALL)


def split_commands(text: str, workspace: Path | None) -> Iterator[tuple[str, bool]]:
    """The pieces of a text, each with whether it is a command. A command names the workspace."""
    option = f" --workspace {shlex.quote(str(workspace))}" if workspace else ""
    done = 0
    for found in _QUOTATION_OR_COMMAND.finditer(text):
        if found[1]:
            yield text[done : found.start()], False
            yield found[1] + option, True
            done = found.end()
    yield text[done:], False


def for_terminal(text: str, workspace: Path) -> str:
    pieces = split_commands(text, workspace)
    return "".join(f"`{piece}`" if is_command else piece for piece, is_command in pieces)
