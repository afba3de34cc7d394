"""What the explorer's forms and addresses hold, and the limits on it."""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from fastapi import HTTPException, Request

from clicklens.serving.api.schema import MAX_COLUMNS, MAX_QUERY_LETTERS

CONTEXT, EDIT = "context.", "try."
"""These start the names of the fields for a search's context, and for an ad's changed fields."""
_MOST_BYTES = 2**15


async def read_form(request: Request) -> dict[str, str]:
    """The fields of the address, and those of a posted form."""
    sent = request.scope["query_string"] + b"&"
    if request.method == "POST":
        async for chunk in request.stream():
            if len(sent := sent + chunk) > _MOST_BYTES:
                break
    if len(sent) > _MOST_BYTES:
        raise HTTPException(413, f"A form may hold at most {_MOST_BYTES:,} bytes.")
    try:
        fields = parse_qsl(sent.decode(), True, errors="strict", max_num_fields=MAX_COLUMNS)
    except ValueError:
        raise HTTPException(422, f"Send at most {MAX_COLUMNS} fields, in UTF-8.") from None
    return dict(fields)


def check_lengths(form: Mapping[str, str]) -> None:
    """An id is as long as the board has made it."""
    if any(len(text) > MAX_QUERY_LETTERS for name, text in form.items() if name != "job"):
        raise HTTPException(422, f"A field may hold at most {MAX_QUERY_LETTERS:,} characters.")


def named(form: Mapping[str, str], prefix: str) -> dict[str, str]:
    return {name[len(prefix) :]: text for name, text in form.items() if name.startswith(prefix)}


def context_of(form: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in named(form, CONTEXT).items() if value.strip()}


def address(
    form: Mapping[str, str], job: str | None, edits: Mapping[str, str] | None = None
) -> str:
    """Of the form's search, or of an ad's page for that search. It never holds a user's id.

    It is relative, so that it also works under a proxy's path.
    """
    fields = {"job": job, "query": form.get("query")}
    fields |= {CONTEXT + name: value for name, value in context_of(form).items()}
    filled = {name: text for name, text in fields.items() if text}
    filled |= {EDIT + name: text for name, text in (edits or {}).items()}
    return f"{'./' if job is None else 'ad'}?{urlencode(filled)}".removesuffix("?")
