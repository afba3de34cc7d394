"""The loop of `serve`: start each run that is due, and outlast an outage of the server."""

import asyncio
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass

from prefect.runner import Runner

from clicklens.console import note, warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.connection import describe_failure
from clicklens.flows.runtime.notifications import notify
from clicklens.flows.runtime.prefect_internals import start_due_runs
from clicklens.flows.server.deployments import deployments
from clicklens.flows.server.main import own_database
from clicklens.flows.server.process import Server
from clicklens.flows.server.registration import SavedSchedule, register

_POLL_SECONDS = 2
_OUTAGE_SECONDS = 20  # a server that is back sooner, as after a restart, raises no alert


@dataclass(frozen=True)
class DeploymentRunner:
    """`name` is that of the deployments. `server` is None if the one at `url` is not ours."""

    context: Context
    name: str
    url: str
    server: Server | None

    async def run(self, on_ready: Callable[[list[SavedSchedule]], None]) -> None:
        """Returns on Ctrl-C or SIGTERM, having ended the runs that it started."""
        runner = Runner(name="clicklens", query_seconds=_POLL_SECONDS, pause_on_shutdown=False)
        schedules = await self._register(runner)
        stop = asyncio.Event()
        async with runner:
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            on_ready(schedules)
            polling = asyncio.create_task(self._poll(runner))
            try:
                while not (stop.is_set() or self._has_lost_its_server()):
                    await asyncio.sleep(0.2)
            finally:
                polling.cancel()
            await runner.astop()
        if self.server and not stop.is_set():
            text = f"The Prefect server has stopped, and so has `serve`: see {self.server.log}."
            notify(self.context, "failure", text)
            raise ClicklensError(text)

    async def _register(self, runner: Runner) -> list[SavedSchedule]:
        is_shared = self.server is None or own_database() is None
        return await register(runner, deployments(self.context, self.name), is_shared)

    def _has_lost_its_server(self) -> bool:
        return self.server is not None and self.server.process.poll() is not None

    async def _poll(self, runner: Runner) -> None:
        """Prefect's own loop would give up after three failures. This one alerts, and goes on."""
        answered, is_down = time.monotonic(), False
        while True:
            try:
                async with asyncio.timeout(_OUTAGE_SECONDS):
                    if is_down:  # it may come back with an empty database
                        await self._register(runner)
                    await start_due_runs(runner)
            except Exception as error:
                if not is_down and time.monotonic() - answered >= _OUTAGE_SECONDS:
                    is_down = True
                    cause = describe_failure(error)
                    await self._alert(warn, f"{cause}. No run starts until it is back.")
            else:
                if is_down:
                    await self._alert(note, "is back. Runs that are late start now.")
                answered, is_down = time.monotonic(), False
            await asyncio.sleep(_POLL_SECONDS)

    async def _alert(self, show: Callable[[str], None], news: str) -> None:
        text = f"The Prefect server at {self.url} {news}"
        show(text)
        await asyncio.to_thread(notify, self.context, "alert", text, kind="server")
