"""A run that was started from a form in Prefect's UI has fields, where a command has flags."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, get_args

_QUOTES = ('""', "''", "“”")
_COMMAND_OR_FLAG = re.compile(
    r"`[^`]*`"  # a whole command, to be typed as it stands
    r"|--set (?P<assignment>\S+=[^\s,]*[^\s,.:])"
    r"|(?<![^\s('\"])--(?P<flag>[a-z][a-z-]*)(?![\w=]|\.\w)"
)


def in_form_terms(text: str, fields: Collection[str]) -> str:
    """The message, with `the field no_promote` for `--no-promote`."""

    def rename(found: re.Match[str]) -> str:
        if found["assignment"]:
            return f"{found['assignment']} in the field settings"
        field = "settings" if found["flag"] == "set" else (found["flag"] or "").replace("-", "_")
        starts_sentence = re.search(r"(^|\n|\. )$", text[: found.start()])
        article = "The" if starts_sentence else "the"
        return f"{article} field {field}" if field in fields else found[0]

    return _COMMAND_OR_FLAG.sub(rename, text)


def clean_field(value: Any, annotation: Any) -> Any:
    """A field's value without what typing and pasting add: spaces, and quotes around a path.

    An optional field that was left blank is None: as a path, it would be the working directory.
    """
    if isinstance(value, list):
        return [clean for item in value if (clean := clean_field(item, str)) is not None]
    if not isinstance(value, str):
        return value
    if not (text := value.strip()):
        return None
    if Path not in (get_args(annotation) or (annotation,)):
        return text
    if text[0] + text[-1] in _QUOTES:
        text = text[1:-1]
    return value if text != value and Path(value).exists() else Path(text).expanduser()
