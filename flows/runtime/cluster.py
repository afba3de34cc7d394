"""A Dask scheduler and its workers."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from clicklens.errors import ClicklensError
from clicklens.threads import limit_cores

_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Cluster:
    """An address and not a connection: Prefect pickles a flow's arguments for each Dask task."""

    address: str
    cores_per_worker: int | None
    wait_seconds: float
    """How long Dask may be without a worker."""

    @contextmanager
    def task_runner(self) -> Iterator[Any]:
        """Prefect's runner for this cluster, once each worker knows its share of the cores."""
        from prefect_dask import DaskTaskRunner

        options = {"timeout": _CONNECT_SECONDS}
        with DaskTaskRunner(address=self.address, client_kwargs=options) as runner:
            try:
                client = runner.client
            except (OSError, ValueError):
                raise ClicklensError(
                    f"No Dask scheduler answers at {self.address}. "
                    "Start it, or change dask.address."
                ) from None
            # The scheduler may still list a worker that has died, which must not fail the run.
            client.run(limit_cores, self.cores_per_worker, on_error="ignore")
            yield runner

    def result(self, client: Any, future: Any) -> Any:
        """What the call returned. Dask repeats a call whose worker dies."""
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        try:
            return self._await(client, future)
        except KilledWorker:
            raise ClicklensError(
                f"Several workers of {self.address} died on one task, perhaps for lack of memory. "
                "Nothing was lost. See their logs, and give them more or lower `memory_limit`."
            ) from None
        except FutureCancelledError:
            raise self._lost() from None

    def _await(self, client: Any, future: Any) -> Any:
        """Dask would wait for ever for a worker, and the run would hold the lock meanwhile."""
        last_worker_seen = time.monotonic()
        while future.status not in ("error", "cancelled"):
            with suppress(TimeoutError):  # even a finished result can be lost with its worker
                return future.result(timeout=_CONNECT_SECONDS if future.done() else 1)
            if self._has_workers(client):
                last_worker_seen = time.monotonic()
            elif time.monotonic() - last_worker_seen > self.wait_seconds:
                raise ClicklensError(
                    f"The Dask scheduler at {self.address} has had no worker for "
                    f"{self.wait_seconds:g} seconds. Start one with `dask worker "
                    f"{self.address}`, or raise dask.wait_seconds."
                )
        return future.result()

    def _has_workers(self, client: Any) -> bool:
        try:
            return bool(client.nthreads())
        except (OSError, RuntimeError):
            raise self._lost() from None

    def _lost(self) -> ClicklensError:
        return ClicklensError(
            f"The Dask scheduler at {self.address} has stopped answering. Nothing was lost. "
            "Start it, and run this again."
        )
