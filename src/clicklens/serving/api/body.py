"""Refuse a body of too many values before it is parsed. Parsed, `{},` takes 25 times its size."""

import re
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute

from clicklens.serving.api.schema import MAX_ADS, MAX_COLUMNS

MAX_CONTAINERS = 10 * MAX_ADS
"""The lists and objects in a body."""
MAX_ENTRIES = 2 * MAX_ADS
"""In one list or object. Up to here the schema refuses a long list, and names its field."""
MAX_VALUES = MAX_ADS * (MAX_COLUMNS + 10)

_CHUNK = 2**16
_UNSTRUCTURED = bytes(set(range(256)) - set(b'"{}[],'))
_MARKS = re.compile(rb",+|.")


class CountingRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_counted(request: Request) -> Response:
            return await handle(_CountingRequest(request.scope, request.receive))

        return handle_counted


class _CountingRequest(Request):
    async def json(self) -> Any:
        if len(body := await self.body()) > _CHUNK:
            if b"\0" in body:  # UTF-16, in which `_marks` would take other bytes for quotes
                raise HTTPException(400, "Send JSON in UTF-8.")
            if excess := _excess(body):
                message = f"The body has more than {excess}. Send at most {MAX_ADS:,} ads at once."
                raise HTTPException(422, [{"loc": ["body"], "msg": message}])
        return await super().json()


def _excess(body: bytes) -> str | None:
    """The first limit that the body passes."""
    entries, containers, values = [0], 0, 0  # `entries` is of each container that is open
    for mark in _marks(body):
        if mark in b"{[":
            entries.append(1)
            containers += 1
        elif mark not in b"}]":
            entries[-1] += len(mark)
            values += len(mark)
        elif len(entries) > 1:
            entries.pop()
        else:
            return None  # it is no JSON, and the parser will stop here too
        if containers > MAX_CONTAINERS:
            return f"{MAX_CONTAINERS:,} lists and objects"
        if entries[-1] > MAX_ENTRIES:
            return f"{MAX_ENTRIES:,} entries in one list or object"
        if values > MAX_VALUES:
            return f"{MAX_VALUES:,} values"
    return None


def _marks(body: bytes) -> Iterator[bytes]:
    """Each bracket and each run of commas, unless it is in a string."""
    structure = body.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _UNSTRUCTURED)
    is_in_string = False
    for start in range(0, len(structure), _CHUNK):
        pieces = structure[start : start + _CHUNK].split(b'"')
        yield from _MARKS.findall(b"".join(pieces[is_in_string::2]))
        is_in_string ^= len(pieces) % 2 == 0
