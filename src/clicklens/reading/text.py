"""Any text file as UTF-8 with LF line ends, which is all that the parsers have to know.

One quick pass over the bytes shows whether the file already is that. If so it is read where it
stands; if not, a copy is written.
"""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from clicklens.reading.refusal import Refusal
from clicklens.reading.unpacking import BLOCK_BYTES, blocks, first_bytes

# Stands in the copy for bytes that are no text. The file's own NULs, which only pad, are dropped.
BAD_BYTE = "\0"
HEAD_LETTERS = 1 << 17

_SAMPLE_BYTES = 1 << 16
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# What spreadsheets save, likeliest first. Rarer code pages need the `encoding` setting.
_LEGACY = ("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5")
_MARGIN = 0.05  # by which another must score better than the first


@dataclass(frozen=True)
class Text:
    path: Path
    lines: int  # up to the last one that is not empty
    has_quotes: bool
    has_tabs: bool
    has_bad_bytes: bool
    is_ascii: bool
    encoding: str = "utf-8"  # of the original
    is_guessed: bool = False

    @cached_property
    def head(self) -> str:
        with self.path.open(encoding="utf-8") as file:
            return file.read(HEAD_LETTERS)

    def numbered_lines(self, limit: int) -> Iterator[tuple[int, str]]:
        """Lines from 1, without their ends. One longer than `limit` comes cut just past it."""
        with self.path.open(encoding="utf-8", newline="\n") as file:
            for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), 1):
                yield number, line.removesuffix("\n")


@dataclass
class _Survey:
    line_ends: int = 0
    last_line: int = 0
    is_utf8: bool = True
    found: set[bytes] = field(default_factory=set)
    foreign: bytes = b""  # the first lines that are not ASCII

    def text(self, path: Path) -> Text:
        quotes, tabs, bad_bytes = (mark in self.found for mark in (b'"', b"\t", b"\0"))
        return Text(path, self.last_line, quotes, tabs, bad_bytes, not self.foreign)


def as_text(path: Path, scratch: Path, encoding: str | None) -> Text:
    """`encoding` is for a file that neither has a byte-order mark nor is UTF-8."""
    survey = _survey(path)
    start = first_bytes(path)
    known = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
    if known is None and start.count(0) < len(start) / 4 and _is_mostly_utf8(survey):
        known = "utf-8"
    if known == "utf-8" and survey.is_utf8 and not survey.found & {b"\r", b"\0"}:
        return survey.text(path)
    chosen = known or encoding or _guess(path, survey)
    try:
        copy = _rewrite(path, chosen, scratch / "text")
    except UnicodeError:
        raise Refusal(f"it is not {chosen}. Change `encoding`, or save it as UTF-8.") from None
    return replace(_survey(copy).text(copy), encoding=chosen, is_guessed=not (known or encoding))


def _survey(path: Path) -> _Survey:
    survey = _Survey()
    decoder = codecs.getincrementaldecoder("utf-8")()
    for block in blocks(path):
        line_ends = block.count(b"\n")
        survey.line_ends += line_ends
        if content := len(block.rstrip(b"\n")):
            survey.last_line = survey.line_ends - (len(block) - content) + 1
        survey.found.update(mark for mark in (b'"', b"\t", b"\r", b"\0") if mark in block)
        is_ascii = block.isascii()
        if not is_ascii and len(survey.foreign) < _SAMPLE_BYTES:
            lines = block.splitlines(keepends=True)
            survey.foreign += b"".join(line for line in lines if not line.isascii())
        if survey.is_utf8 and (not is_ascii or decoder.getstate()[0]):
            try:
                decoder.decode(block)
            except UnicodeDecodeError:
                survey.is_utf8 = False
    survey.is_utf8 &= not decoder.getstate()[0]
    return survey


def _is_mostly_utf8(survey: _Survey) -> bool:
    """A cut or damaged character spoils its own row; it does not change the file's encoding."""
    if survey.is_utf8:
        return True
    sample = codecs.getincrementaldecoder("utf-8")("replace").decode(survey.foreign)
    lines = sample.splitlines()
    return 2 * sum("\ufffd" in line for line in lines) <= len(lines)


def _guess(path: Path, survey: _Survey) -> str:
    from charset_normalizer import from_bytes

    if b"\0" in first_bytes(path):
        sample, candidates = next(blocks(path)), ["utf_16_le", "utf_16_be"]
    else:
        whole_lines = survey.foreign[: survey.foreign.rfind(b"\n", 0, _SAMPLE_BYTES) + 1]
        sample, candidates = whole_lines or survey.foreign, list(_LEGACY)
    matches = from_bytes(sample, cp_isolation=candidates, preemptive_behaviour=False)
    best = matches.best()
    # A few accents cannot tell the Latin code pages apart, and most such files are Western.
    if best is None or any(
        "cp1252" in match.could_be_from_charset
        and match.chaos <= best.chaos + _MARGIN
        and match.coherence >= best.coherence - _MARGIN
        for match in matches
    ):
        return "cp1252"
    return codecs.lookup(best.encoding).name


def _mark_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    return "\udc80", error.end  # type: ignore[attr-defined]


codecs.register_error("clicklens.mark", _mark_bad_bytes)


def _rewrite(path: Path, encoding: str, target: Path) -> Path:
    with (
        path.open(encoding=encoding, errors="clicklens.mark") as source,
        target.open("wb") as copy,
    ):
        while block := source.read(BLOCK_BYTES):
            # Files joined end to end carry a byte-order mark each.
            block = block.replace("\0", "").replace("\ufeff", "")
            copy.write(block.replace("\udc80", BAD_BYTE).encode())
    return target
