"""The explorer's routes.

Forms are posted, and then lead to an address that can be kept. A search for a user is the
exception: it is answered at once, since an address would put the id in histories and proxies' logs.
"""

from collections.abc import Callable
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from clicklens.errors import InvalidField
from clicklens.serving.api.body import CountingRoute
from clicklens.serving.api.token import SIGN_IN_PATH, Token
from clicklens.serving.explorer.forms import (
    EDIT,
    address,
    check_lengths,
    context_of,
    named,
    read_form,
)
from clicklens.serving.explorer.pages import page
from clicklens.serving.explorer.results import search, unheard
from clicklens.serving.explorer.review import UnknownAd, review
from clicklens.serving.ranking import Ranker

Form = dict[str, str]


def explorer_routes(loaded: Callable[[], Ranker], token: Token | None) -> APIRouter:
    router = APIRouter(route_class=CountingRoute, include_in_schema=False)
    one_at_a_time = CapacityLimiter(1)  # so that pages take none of the threads that /rank needs

    async def answer(request: Request, show: Callable[[Ranker, Form, bool], Response]) -> Response:
        try:
            check_lengths(form := await read_form(request))
            is_posted = request.method == "POST"
            return await to_thread.run_sync(show, loaded(), form, is_posted, limiter=one_at_a_time)
        except HTTPException as error:
            return page("refusal", error.status_code, heading="No answer", text=error.detail)
        except UnknownAd as error:
            return page("refusal", 404, heading="No such ad", text=str(error))

    @router.api_route("/", methods=["GET", "POST"])
    async def search_page(request: Request) -> Response:
        return await answer(request, _search_page)

    @router.api_route("/ad", methods=["GET", "POST"])
    async def ad_page(request: Request) -> Response:
        return await answer(request, _ad_page)

    if token:

        @router.post(SIGN_IN_PATH)
        async def sign_in(request: Request) -> Response:
            form = await read_form(request)
            if not token.is_same(form.get("token", "").encode()):
                return _sign_in_page(form, is_wrong=True)
            response = RedirectResponse(_wanted(form), 303)
            token.remember(response, is_secure=request.headers.get("origin", "")[:6] == "https:")
            return response

    return router


def ask_for_token(request: Request) -> Response:
    return _sign_in_page(dict(request.query_params), is_wrong=False)


def _sign_in_page(form: Form, *, is_wrong: bool) -> Response:
    action = f".{SIGN_IN_PATH}?{_wanted(form).partition('?')[2]}".removesuffix("?")
    response = page("sign_in", 401, action=action, is_wrong=is_wrong)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _wanted(form: Form) -> str:
    return address(form, form.get("job"), named(form, EDIT))


def _search_page(ranker: Ranker, form: Form, is_posted: bool) -> Response:
    user, query = form.get("user", "").strip() if is_posted else "", form.get("query", "")
    if is_posted and not user:
        return RedirectResponse(address(form, None), 303)
    values = {**_shared(ranker, form), "user": user, "results": None}
    try:
        if query.strip():
            values["results"] = search(ranker, query, context_of(form), user or None)
    except InvalidField as error:
        return page("search", 422, **values, fault=f"The {error}")
    return page("search", 200, **values, fault=None)


def _ad_page(ranker: Ranker, form: Form, is_posted: bool) -> Response:
    job, edits, warnings = form.get("job", ""), named(form, EDIT), list[str]()
    if is_posted:
        return RedirectResponse(address(form, job, edits) + ("#trial" if edits else "#why"), 303)
    fault, asked = None, (form.get("query", ""), context_of(form))
    try:
        found = review(ranker, job, *asked, edits, warnings.append)
    except InvalidField as error:
        fault, kept = error, "" if error.place == ("query",) else asked[0]
        found = review(ranker, job, kept, asked[1], {}, unheard)
    values = {"ad": found, "edits": edits, "warnings": warnings, "is_copy": "copy" in form}
    return page("ad", 422 if fault else 200, **_shared(ranker, form), **values, fault=fault)


def _shared(ranker: Ranker, form: Form) -> dict[str, Any]:
    model = ranker.index.search_model
    known = model.features.context_values if model else {}
    choices = {name: known.get(name, []) for name in ranker.context_columns}
    return {"form": form, "choices": choices, "ranker": ranker}
