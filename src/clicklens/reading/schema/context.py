"""Which columns describe the request: the usual ones, and those that `context_columns` names."""

from collections.abc import Iterable, Sequence

from clicklens.reading.schema.headers import inner_name, keys_of, plain_name

_SPELLINGS = {
    "device": "device device_type device_category device_class user_device dvce_type",
    "location": "location search_location searched_location user_location searcher_location "
    "visitor_location geo_city location_city",
}
USUAL_CONTEXT = tuple(_SPELLINGS)
"""These are stored wherever a file has them. `usual_columns` says whether they are used."""

_USUAL = {keys_of(one)[0]: name for name, own in _SPELLINGS.items() for one in own.split()}


def usual_context_name(header: str) -> str | None:
    """`Device Type` and `properties.device` are both device. None for any other column."""
    return _USUAL.get(keys_of(header)[1])


def find_context(headers: Sequence[str], names: Iterable[str]) -> dict[str, str]:
    """The header that holds each of the names, if any does. A usual spelling is the last choice."""
    ranks = list(_USUAL)
    usual = {header: name for header in headers if (name := usual_context_name(header))}
    worst_first = sorted(usual, key=lambda header: (-ranks.index(keys_of(header)[1]), header))
    found = {usual[header]: header for header in worst_first}
    found |= {inner_name(header): header for header in sorted(headers, key=plain_name)}
    found |= {plain_name(header): header for header in reversed(headers)}
    return {name: found[name] for name in sorted(names) if name in found}
