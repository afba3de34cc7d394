"""Listening on a port, and the worker processes that share it."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from uvicorn.supervisors import Multiprocess

from clicklens.context import Context
from clicklens.errors import UsageError
from clicklens.origins import is_loopback
from clicklens.serving.api.connection import TimedConnection
from clicklens.store.artifacts import ArtifactStore
from clicklens.store.workspace import Workspace
from clicklens.threads import limit_cores

if TYPE_CHECKING:
    from fastapi import FastAPI

TOKEN_VARIABLE = "CLICKLENS_API_TOKEN"


def token_for(host: str) -> str | None:
    """The token that callers must show. Only a server on loopback may have none."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    if token is None and not is_loopback(host):
        raise UsageError(
            f"Anyone who can reach {host or 'this machine'} could read your ads' bids and scores. "
            f"Set {TOKEN_VARIABLE} to a secret token first."
        )
    return token


def serve(
    context: Context, host: str, port: int, workers: int, announce: Callable[[str], None]
) -> None:
    """Serve until SIGINT or SIGTERM. `announce` gets the URL once it takes connections."""
    token, is_v6 = token_for(host), ":" in host
    family = socket.AF_INET6 if is_v6 else socket.AF_INET
    with (
        socket.create_server((host, port), family=family) as listener,
        tempfile.TemporaryDirectory(prefix="clicklens-api-") as shared,
    ):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads stall on a busy machine
        config = uvicorn.Config(
            partial(_worker_app, context, Path(shared), token),
            factory=True,
            workers=workers,
            access_log=False,  # a URL may hold a query or a user's id
            http=TimedConnection,
            ws="none",
            timeout_keep_alive=75,  # longer than proxies keep an idle connection
            timeout_graceful_shutdown=20,
            timeout_worker_healthcheck=60,
        )
        supervisor = Multiprocess(config, [listener])
        announce(f"http://{f'[{host}]' if is_v6 else host}:{listener.getsockname()[1]}")
        supervisor.run()


def _worker_app(context: Context, shared: Path, token: str | None) -> FastAPI:
    """Runs in each worker, so that the supervisor need not load the numerical libraries."""
    from clicklens.serving.api.app import create_app
    from clicklens.serving.api.live import Reloader

    limit_cores(context.settings.threads)
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    app = create_app(Reloader(context, ArtifactStore(Workspace(shared))), token)
    gc.freeze()  # else a full collection walks every module's objects, during some request
    return app


def _end_with_supervisor() -> None:
    """A worker must not keep the port after `kill -9` of the command."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os.kill(os.getpid(), signal.SIGTERM)
