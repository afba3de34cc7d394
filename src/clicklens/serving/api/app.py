"""The routes. A request reads the live ranker once, so one model gives all of its answer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic_core import to_json

from clicklens import __version__
from clicklens.errors import InvalidField
from clicklens.origins import SameOrigin
from clicklens.ranking.search import BRIEF, EXPLAINED
from clicklens.serving.api import schema
from clicklens.serving.api.body import CountingRoute
from clicklens.serving.api.live import Reloader
from clicklens.serving.api.metrics import Metrics, Timed
from clicklens.serving.api.token import RequireToken, Token, describe_token
from clicklens.serving.explorer.routes import ask_for_token, explorer_routes
from clicklens.serving.ranking import Ranker

_QUICK_ADS = 500
"""Up to this many known ads are ranked in about the time that handing them to a thread takes."""
_MOST_FAULTS = 10
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"model": schema.Refused, "description": "The body is not JSON in UTF-8."},
    401: {"model": schema.Refused, "description": "The token is missing or wrong."},
    413: {"description": f"The body is larger than {schema.MAX_BODY_BYTES:,} bytes."},
    422: {"model": schema.Refused, "description": "A field is wrong, or past its limit."},
    503: {"model": schema.Refused, "description": "No model is loaded yet."},
}


def create_app(live: Reloader, token: str | None) -> FastAPI:
    metrics = Metrics(live)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with live.following():
            yield

    app = FastAPI(
        title="clicklens",
        version=__version__,
        summary="Ranks and scores job ads with the live model.",
        lifespan=lifespan,
        max_body_size=schema.MAX_BODY_BYTES,
        telemetry={"tracing": False, "metrics": False, "logs": False},
        docs_url=None,  # those pages load scripts from another site
        redoc_url=None,
        exception_handlers={RequestValidationError: _refuse, InvalidField: _refuse},
    )
    app.router.route_class = CountingRoute

    def loaded() -> Ranker:
        if (ranker := live.ranker) is None:
            raise HTTPException(503, "No model is loaded. The server's log says why.")
        return ranker

    @app.post("/rank", response_model=schema.RankAnswer, responses=_REFUSALS)
    async def rank(request: schema.RankRequest) -> Response:
        """Order ads for a query."""
        ranker, ids = loaded(), request.job_ids
        if ids is not None and len(ids) <= _QUICK_ADS and not request.jobs:
            return _rank(ranker, request, metrics)
        return await run_in_threadpool(_rank, ranker, request, metrics)

    @app.post("/recommend", response_model=schema.RankAnswer, responses=_REFUSALS)
    def recommend(request: schema.RecommendRequest) -> Response:
        """List the open jobs that a user may like."""
        ranker, warnings = loaded(), list[str]()
        listed = ranker.job_list(
            request.user_id,
            warnings.append,
            history=request.history,
            jobs=request.jobs,
            context=request.context,
            top=min(request.top or 10, schema.MAX_LIST),
        )
        ads = listed.rows(EXPLAINED if request.explain else BRIEF)
        return _answer(ranker, {"ads": ads}, warnings)

    @app.post("/score", response_model=schema.ScoreAnswer, responses=_REFUSALS)
    def score(request: schema.ScoreRequest) -> Response:
        """Predict the click-through rate of ads, which need no id."""
        ranker, warnings = loaded(), list[str]()
        scores = ranker.scores(request.jobs, warnings.append, with_reasons=request.explain)
        return _answer(ranker, scores.to_pydict(), warnings)

    @app.get("/health", responses={503: _REFUSALS[503]})
    async def health() -> schema.Health:
        """The model in use. It needs no token."""
        return schema.Health(model=loaded().version, is_current=live.fault is None)

    @app.get("/metrics", response_class=PlainTextResponse, responses={401: _REFUSALS[401]})
    def prometheus_metrics() -> Response:
        """Counts and timings of all the workers, for Prometheus."""
        return metrics.exposition()

    guard = Token(token) if token else None
    app.include_router(explorer_routes(loaded, guard))
    if guard:
        app.add_middleware(RequireToken, token=guard, ask=ask_for_token)
        describe_token(app.openapi())
    app.add_middleware(SameOrigin, hosts=live.context.settings.allowed_hosts)
    app.add_middleware(Timed, metrics=metrics)
    return app


def _rank(ranker: Ranker, asked: schema.RankRequest, metrics: Metrics) -> Response:
    top, warnings = min(asked.top or schema.MAX_ADS, schema.MAX_ADS), list[str]()
    ranking = ranker.ranking(
        asked.query,
        asked.job_ids,
        warnings.append,
        user_id=asked.user_id,
        search_id=asked.search_id,
        history=asked.history,
        jobs=asked.jobs,
        context=asked.context,
        top=top,
        explore=asked.explore,
    )
    metrics.count_ads(ranking.candidates, len(unknown := ranking.unknown_ids))
    metrics.count_unknown_context(ranking.unknown_context)
    arm = {"variant": ranking.variant} if ranking.variant else {}
    ads = ranking.rows(EXPLAINED if asked.explain else BRIEF)
    return _answer(ranker, {**arm, "ads": ads, "unknown_ids": unknown}, warnings)


def _answer(ranker: Ranker, content: dict[str, Any], warnings: list[str]) -> Response:
    """Checking the answer against its schema would take longer than computing it. Tests do that."""
    body = to_json({"model": ranker.version, **content, "warnings": warnings})
    return Response(body, media_type="application/json")


async def _refuse(request: Request, error: Exception) -> Response:
    """Name each wrong field. Unlike FastAPI's own answer, this one does not repeat its value."""
    if isinstance(error, RequestValidationError):
        faults = [_fault(one) for one in error.errors()[:_MOST_FAULTS]]
    else:
        assert isinstance(error, InvalidField)
        faults = [{"loc": ["body", *error.place], "msg": str(error)}]
    return JSONResponse({"detail": faults}, 422)


def _fault(error: dict[str, Any]) -> dict[str, Any]:
    is_unparsed = isinstance(error["input"], bytes)
    message = "Send JSON, with Content-Type: application/json" if is_unparsed else error["msg"]
    return {"loc": error["loc"], "msg": message}
