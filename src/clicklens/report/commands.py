"""The commands that our sentences quote between backticks, made ready to paste."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

# A quoted argument, such as a file name, may hold a backtick.
_COMMAND = re.compile(r"""`(clicklens (?:'[^']*'|"[^"]*"|[^`'"])*)`""")


def split_commands(text: str, workspace: Path | None) -> Iterator[tuple[str, bool]]:
    """The pieces of a text, each with whether it is a command. A command names the workspace."""
    option = f" --workspace {shlex.quote(str(workspace))}" if workspace else ""
    for at, piece in enumerate(_COMMAND.split(text)):
        yield (piece + option, True) if at % 2 else (piece, False)


def for_terminal(text: str, workspace: Path) -> str:
    pieces = split_commands(text, workspace)
    return "".join(f"`{piece}`" if is_command else piece for piece, is_command in pieces)
