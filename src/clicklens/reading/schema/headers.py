"""How headers are compared, and which time zone a header states."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from clicklens.settings import Settings

PARTITION = "=*/"  # ends the header of a column that comes from the file's folders
DATE_FOLDER = f"date{PARTITION}"  # gives the file its date, and is not kept as an extra column
# Objects in which trackers and ad platforms wrap the fields of a record.
ENVELOPES = (
    "_source", "attributes", "context", "data", "event_attributes", "event_params", "fields",
    "event_properties", "metrics", "payload", "properties", "query_attributes", "request",
    "response", "segments",
)  # fmt: skip

_WRAPPING = re.compile(rf"^((?:{'|'.join(ENVELOPES)})\.)+")
_TYPE = re.compile(r":(token|float)(_seq)?$")  # as in RecBole's user_id:token
_SNOWPLOW_TIME = re.compile(r"(collector|derived|true|dvce_created|dvce_sent)_tstamp")
_UTC = re.compile(r"(?:^|_)(?:in_)?(?:utc|gmt)(?=_\D|$)")


def plain_name(header: str) -> str:
    """`Posting Type` and `postingType` are both posting_type."""
    name = _TYPE.sub("", unicodedata.normalize("NFKC", header))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def without_envelope(header: str) -> str:
    return _WRAPPING.sub("", header)


def inner_name(header: str) -> str:
    """The plain name without an envelope or a zone: `properties.time_utc` is time."""
    return _UTC.sub("", plain_name(without_envelope(header))).lstrip("_")


def names_of_columns(headers: Iterable[str]) -> set[str]:
    """Every name by which `context_columns` may call these columns."""
    return {name for header in headers for name in (plain_name(header), inner_name(header))}


def zone_of(header: str, settings: Settings) -> str:
    """The zone of the column's times that have no offset."""
    is_utc = _UTC.search(name := plain_name(header)) or _SNOWPLOW_TIME.search(name)
    return "UTC" if is_utc else settings.log_timezone or settings.timezone


def keys_of(header: str) -> tuple[str, str]:
    """What headers are compared by: the plain and the inner name, as letters and digits alone."""
    return _keys_of(header) if len(header) < 200 else ("", "")  # too long for a header


@lru_cache(maxsize=1024)
def _keys_of(header: str) -> tuple[str, str]:
    return plain_name(header).replace("_", ""), inner_name(header).replace("_", "")
