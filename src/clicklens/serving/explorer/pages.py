"""The explorer's templates, and the headers that keep a page to itself."""

import functools
from typing import Any

import jinja2
from fastapi.responses import HTMLResponse

from clicklens.ctr.search.views import MOST_VALUES
from clicklens.printable import printable
from clicklens.ranking.advice.reasons import spoken
from clicklens.serving.api.schema import MAX_QUERY_LETTERS
from clicklens.serving.explorer import forms, sentences

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    # With no-referrer a browser posts forms with "Origin: null", which `SameOrigin` refuses.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
    "X-Content-Type-Options": "nosniff",
}


def page(name: str, status: int = 200, **values: Any) -> HTMLResponse:
    html = _environment().get_template(f"{name}.html").render(values)
    return HTMLResponse(printable(html), status, _HEADERS)


@functools.cache
def _environment() -> jinja2.Environment:
    folders = map(jinja2.PackageLoader, ["clicklens.serving.explorer", "clicklens.report"])
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(list(folders)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"spoken": spoken, "upfirst": lambda text: text[:1].upper() + text[1:]}
    limits = {"MOST_VALUES": MOST_VALUES, "MOST_LETTERS": MAX_QUERY_LETTERS}
    environment.globals |= {"forms": forms, "say": sentences, **limits}
    return environment
