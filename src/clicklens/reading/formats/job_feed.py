"""XML job feeds. Each job becomes a JSON record.

No declared entity is expanded and nothing is fetched. `line` counts jobs.
"""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from html.entities import html5
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from duckdb import DuckDBPyConnection

from clicklens.reading.formats.json_records import JsonRecords
from clicklens.reading.formats.text import as_text
from clicklens.reading.formats.unpacking import first_bytes, save
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import FileFacts

_START = re.compile(
    rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<(\?xml|!--|(!DOCTYPE )?(source|jobs|rss|feed))"
)
_JOB_TAGS = ("job", "item", "entry", "posting", "vacancy", "ad", "position", "record", "row")
_HTML_TAGS = {"p", "br", "div", "span", "ul", "ol", "b", "i", "strong", "em", "h1", "h2", "h3"}
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
# What HTML allows and XML does not: its entities, a bare & or <, <br>, and control characters.
_LOOSE = re.compile(
    rf"&(#\d{{1,7}};|#x[0-9a-fA-F]+;|\w+;)?|<(?=[\s\d=$])|<br>|{_CONTROL.pattern}", re.ASCII
)


def is_xml(path: Path) -> bool:
    return _START.match(first_bytes(path).replace(b"\0", b"")) is not None


class JobFeed(JsonRecords):
    def __init__(self, path: Path, scratch: Path, connection: DuckDBPyConnection) -> None:
        heading: dict[str, str] = {}

        def convert(feed: Path) -> Path:
            records = (f"{json.dumps(job)}\n".encode() for job in _jobs(feed, heading))
            return save(records, scratch / "jobs")

        try:
            try:
                lines = convert(path)
            except ParseError:
                lines = convert(_escaped(path, scratch / "escaped"))
        except DefusedXmlException:
            raise UnreadableFile(
                "the XML declares entities, which are never expanded. Export it without them."
            ) from None
        except (ParseError, ValueError, LookupError) as error:
            raise UnreadableFile(
                f"the XML is broken or cut off ({error}). Export it again, as UTF-8."
            ) from None
        if not lines.stat().st_size:
            raise UnreadableFile("it is XML without a <job>. Only job feeds are read as XML.")
        super().__init__(as_text(lines, scratch, None), connection, lambda _: 0)
        self.facts = FileFacts("xml", publisher=heading.get("publisher") or None)
        with suppress(ValueError):
            self.facts.built_on = parsedate_to_datetime(heading.get("lastbuilddate", "")).date()


def _escaped(path: Path, target: Path) -> Path:
    """A copy in which text that was pasted in without escaping is valid XML."""

    def escape(found: re.Match[str]) -> str:
        text = found[0]
        if text == "<br>" or text < " ":
            return " "
        if text.startswith("&#") or text[1:] in html5:
            return "".join(f"&#{max(ord(letter), 32)};" for letter in html.unescape(text))
        return html.escape(text)

    # Latin-1 keeps every byte as it is, whichever encoding the feed declares.
    encoding = "utf-16" if first_bytes(path)[:2] in (b"\xff\xfe", b"\xfe\xff") else "latin-1"
    is_cdata = False
    with path.open(encoding=encoding) as feed, target.open("w", encoding=encoding) as copy:
        for piece in (one for line in feed for one in re.split(r"(<!\[CDATA\[|]]>)", line)):
            is_cdata = piece == "<![CDATA[" or (is_cdata and piece != "]]>")
            copy.write((_CONTROL if is_cdata else _LOOSE).sub(escape, piece))
    return target


def _jobs(path: Path, heading: dict[str, str]) -> Iterator[dict[str, str]]:
    """Each job's cells. The jobs are all elements with the first of `_JOB_TAGS` that occurs.

    The texts of the elements outside the jobs are put into `heading`.
    """
    job_tag, depth = None, 0
    with path.open("rb") as file:
        file.seek(len(re.split(rb"\S", file.read(100))[0]))  # templates leave blank lines on top
        for event, element in iterparse(file, ("start", "end")):
            if job_tag is None and _name(element).lower() in _JOB_TAGS:
                job_tag = element.tag
            if element.tag == job_tag:
                depth += 1 if event == "start" else -1
                if depth == 0:
                    yield _cells(element)
                    element.clear()
            elif event == "end" and depth == 0:
                heading[_name(element).lower()] = (element.text or "").strip()


def _cells(job: Element) -> dict[str, str]:
    """<company><name> is the column `company.name`. Repeated elements are joined with commas."""
    cells = dict(job.attrib)
    for child in job:
        is_text = not len(child) or (child.text and child.text.strip())
        if is_text or _HTML_TAGS & set(map(_name, child)):
            parts = [(_name(child), child)]
        else:
            parts = [(f"{_name(child)}.{_name(inner)}", inner) for inner in child]
        for name, element in parts:
            text = " ".join(element.itertext()).strip()
            cells[name] = ", ".join(filter(None, (cells.get(name), text)))
    return cells


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]  # without its namespace
