"""One layer of settings: a YAML 1.2 file or a `--set`, with the line on which each key stands.

A key may be dotted, in a file as after `--set`. Under YAML 1.2, `no` and `12:30` are text.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node, ScalarNode, SequenceNode

from clicklens.errors import UsageError

Key = tuple[str, ...]

_MAX_DEPTH = 8
_ODD_SPACES = re.compile(r"\xa0|(?<=\S)(?: *\t)+")
"""No-break spaces, pasted from a web page, and tabs after a line's first word."""


@dataclass
class Layer:
    origin: str
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[Key, int] = field(default_factory=dict)

    @classmethod
    def from_file(cls, path: Path) -> "Layer":
        try:
            content = path.read_bytes()
        except OSError as error:
            raise UsageError(f"Cannot read the settings in {path}: {error.strerror}.") from None
        # YAML has the same encodings as JSON. Other bytes do no harm in a comment, and `_text`
        # refuses them in a value.
        return cls.from_text(content.decode(json.detect_encoding(content), "replace"), str(path))

    @classmethod
    def from_text(cls, text: str, origin: str) -> "Layer":
        layer = cls(origin)
        try:
            root = _parse(_ODD_SPACES.sub(" ", text))
        except MarkedYAMLError as error:
            raise layer._syntax_error(error, text.splitlines()) from None
        except YAMLError:
            raise UsageError(f"{origin}: it is not text. Save it as UTF-8.") from None
        if isinstance(root, MappingNode):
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
            node = _parse(text)
        except YAMLError:
            node = None
        # The shell has removed the quotes from "Job #" or "Job: id". They are still text, not a
        # comment or a mapping.
        key = _key(name.strip())
        if (
            node is None
            or node.end_mark.index < len(text.rstrip())
            or (isinstance(node, CollectionNode) and not node.flow_style)
        ):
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
        while key and key not in self.lines:
            key = key[:-1]
        return self._place(self.lines.get(key))

    def _add(self, key: Key, node: Node) -> None:
        if not isinstance(node, MappingNode):
            section, value = self._section(key[:-1], node), self._value(node, len(key))
            if isinstance(section.get(key[-1]), dict) and value is not None:
                raise self._error(node, f"{'.'.join(key)} is both a value and a section")
            section.setdefault(key[-1], value)
            return
        self._check_depth(node, len(key))
        self._section(key, node)
        for name, value_node in node.value:
            own = _key(".".join([*key, self._text(name)]))
            if own in self.lines:
                first = self.lines[own]
                raise self._error(name, f"{'.'.join(own)} is already set on line {first}. Keep one")
            self.lines[own] = name.start_mark.line + 1
            self._add(own, value_node)

    def _section(self, key: Key, node: Node | None) -> dict[str, Any]:
        section = self.values
        for name in key:
            if section.get(name) is None:
                section[name] = {}
            section = section[name]
            if not isinstance(section, dict):
                raise self._error(node, f"{name} is both a value and a section")
        return section

    def _value(self, node: Node, depth: int) -> Any:
        self._check_depth(node, depth)
        if isinstance(node, SequenceNode):
            return [self._value(item, depth + 1) for item in node.value]
        if isinstance(node, MappingNode):
            return {self._text(name): self._value(item, depth + 1) for name, item in node.value}
        text = self._text(node)
        match str(node.tag).rpartition(":")[2]:
            case "null":
                return None
            # A number that JSON would not write so, such as the header 007, stays as it was typed.
            # A setting that needs a number converts it.
            case "bool" | "int" | "float":
                with suppress(ValueError):
                    return json.loads(text.lower())
        return text

    def _text(self, node: Node) -> str:
        if not isinstance(node, ScalarNode):
            raise self._error(node, "a key must be a plain name")
        if "\ufffd" in node.value:
            raise self._error(node, "it has letters that are not UTF-8. Save the file as UTF-8")
        return str(node.value)

    def _check_depth(self, node: Node, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise self._error(node, "no setting is nested this deep")

    def _place(self, line: int | None) -> str:
        return f"{self.origin}, line {line}" if line and self.origin != "--set" else self.origin

    def _error(self, node: Node | None, cause: str) -> UsageError:
        return UsageError(f"{self._place(node.start_mark.line + 1 if node else None)}: {cause}.")

    def _syntax_error(self, error: MarkedYAMLError, lines: list[str]) -> UsageError:
        context, problem = error.context or "", error.problem or ""
        is_unfinished = "simple key" in context or "end of stream" in problem
        mark = (error.context_mark if is_unfinished else None) or error.problem_mark
        number = min(mark.line if mark else 0, len(lines) - 1)
        line = lines[number]
        if re.match(r" *\t", line):
            cause = "it is indented with a tab. Indent with spaces"
        elif line.lstrip().startswith("```"):
            cause = "a code fence was copied with the settings. Remove it"
        elif re.search(r":\s+[%,*@`]", line):
            cause = "put this value in quotes"
        elif re.search(r"(^|[{,])\s*\*", line):
            cause = "put a pattern that starts with * in quotes"
        else:
            cause = f"{problem}. Check the indentation, and write each setting as `key: value`"
        return UsageError(f"{self.origin}, line {number + 1}: {cause}.")


def _key(dotted: str) -> Key:
    """A key of `overlap` is a pattern of paths, so it is not split at its dots."""
    return tuple(dotted.split(".", 1 if dotted.startswith("overlap.") else -1))


def _parse(text: str) -> Node | None:
    """The tree of a YAML text. Each node has its line, and each plain value its YAML 1.2 type."""
    node: Node | None = YAML(typ="safe", pure=True).compose(text)
    return node
