"""Users' text without the characters that a terminal, a browser or a spreadsheet would obey."""

import re
from typing import Any

from rich.console import Console
from rich.text import Text

CONTROLS = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"
"""For a character class: the controls but tabs and line ends, and those that reorder a line."""

_CONTROL = re.compile(f"[{CONTROLS}]")


def without_controls(text: str) -> str:
    """Each control character is spelled out, as in `\\x1b`, so different ids stay different."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def printable(text: str) -> str:
    """Also without carriage returns, with which a text could write over the start of its line."""
    return without_controls(text).replace("\r\n", "\n").replace("\r", "\\r")


class PlainConsole(Console):
    """Prints every string as it is, in tables too: with no markup and no control characters."""

    def __init__(self, **options: Any) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, **options)

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable(text), **options)
