"""One layer of settings, from YAML as people write it, with the place where each key stands.

Plain values follow YAML 1.2, so `010` is ten, and `no` and `12:30` are text until the setting's
type says otherwise. A key may be dotted, in a file as after `--set`.
"""

import codecs
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from clicklens.errors import UsageError

Key = tuple[str, ...]

_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d*)", re.ASCII)
_FLOAT = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_MAX_DEPTH = 8


@dataclass
class Layer:
    source: str
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[Key, int] = field(default_factory=dict)

    @classmethod
    def from_file(cls, path: Path) -> "Layer":
        try:
            content = path.read_bytes()
        except OSError as error:
            raise UsageError(f"Cannot read the settings in {path}: {error.strerror}.") from None
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        # Bytes of another encoding do no harm in a comment; in a value they are refused.
        return cls.from_text(
            content.decode("utf-16" if is_wide else "utf-8-sig", "replace"), str(path)
        )

    @classmethod
    def from_text(cls, text: str, source: str) -> "Layer":
        layer = cls(source)
        text = text.replace("\xa0", " ")
        try:
            root = yaml.compose(text, yaml.CSafeLoader)
        except yaml.MarkedYAMLError as error:
            raise layer._syntax_error(error, text.splitlines()) from None
        except yaml.YAMLError:
            raise UsageError(f"{source}: it is not text. Save it as UTF-8.") from None
        if isinstance(root, yaml.MappingNode):
            layer._add((), root)
        elif root is not None and root.value:
            raise layer._error(
                root, "write each setting as `key: value`, with a space after the colon"
            )
        return layer

    @classmethod
    def from_assignment(cls, assignment: str) -> "Layer":
        name, equals, text = assignment.partition("=")
        if not equals or not name.strip():
            raise UsageError(f"--set takes key=value, not {assignment!r}.")
        layer = cls("--set")
        try:
            node = yaml.compose(text, yaml.CSafeLoader)
        except yaml.YAMLError:
            node = None
        # What a shell left of "Job #" or "Job: id" is that text, not a comment or a mapping.
        is_text = node is None or (
            node.end_mark.index < len(text.rstrip())
            or (isinstance(node, yaml.CollectionNode) and not node.flow_style)
        )
        key = tuple(name.strip().split("."))
        if node is None or is_text:
            layer._section(key[:-1], None)[key[-1]] = text.strip() or None
        else:
            layer._add(key, node)
        return layer

    def place_of(self, key: Key) -> str | None:
        """Where this layer sets `key`, or the list or section that holds it."""
        value: Any = self.values
        for name in key:
            if not isinstance(value, dict):
                break
            if name not in value:
                return None
            value = value[name]
        line = next(
            filter(None, (self.lines.get(key[:end]) for end in range(len(key), 0, -1))), None
        )
        return f"{self.source}, line {line}" if line and self.source != "--set" else self.source

    def _add(self, key: Key, node: yaml.Node) -> None:
        if not isinstance(node, yaml.MappingNode):
            section, value = self._section(key[:-1], node), self._value(node, len(key))
            if isinstance(section.get(key[-1]), dict) and value is not None:
                raise self._error(node, f"{'.'.join(key)} is both a value and a section")
            section.setdefault(key[-1], value)
            return
        self._check_depth(node, len(key))
        self._section(key, node)
        for name, value_node in node.value:
            own = (*key, *str(self._text(name)).split("."))
            if own in self.lines:
                first = self.lines[own]
                raise self._error(name, f"{'.'.join(own)} is already set on line {first}. Keep one")
            self.lines[own] = name.start_mark.line + 1
            self._add(own, value_node)

    def _section(self, key: Key, node: yaml.Node | None) -> dict[str, Any]:
        section = self.values
        for name in key:
            if section.get(name) is None:
                section[name] = {}
            section = section[name]
            if not isinstance(section, dict):
                raise self._error(node, f"{name} is both a value and a section")
        return section

    def _value(self, node: yaml.Node, depth: int) -> Any:
        self._check_depth(node, depth)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return {self._text(name): self._value(item, depth + 1) for name, item in node.value}
        text = self._text(node)
        if getattr(node, "style", None):  # in quotes
            return text
        if _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if _FLOAT.fullmatch(text) else _CONSTANTS.get(text.lower(), text)

    def _text(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self._error(node, "a key must be a plain name")
        if "\ufffd" in node.value:
            raise self._error(node, "it has letters that are not UTF-8. Save the file as UTF-8")
        return str(node.value)

    def _check_depth(self, node: yaml.Node, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise self._error(node, "no setting is nested this deep")

    def _error(self, node: yaml.Node | None, cause: str) -> UsageError:
        has_line = node is not None and self.source != "--set"
        line = f", line {node.start_mark.line + 1}" if node and has_line else ""
        return UsageError(f"{self.source}{line}: {cause}.")

    def _syntax_error(self, error: yaml.MarkedYAMLError, lines: list[str]) -> UsageError:
        is_unfinished = "simple key" in (error.context or "") or "end of stream" in str(
            error.problem
        )
        mark = (error.context_mark if is_unfinished else None) or error.problem_mark
        number = min(mark.line if mark else 0, len(lines) - 1)
        line = lines[number]
        if re.match(r" *\t", line):
            cause = "it is indented with a tab. Indent with spaces"
        elif line.lstrip().startswith("```"):
            cause = "a code fence was copied with the settings. Remove it"
        elif re.search(r":\s+[%,*@`]", line):
            cause = "put this value in quotes"
        else:
            cause = (
                f"{error.problem}. Check the indentation, and write each setting as `key: value`"
            )
        return UsageError(f"{self.source}, line {number + 1}: {cause}.")
