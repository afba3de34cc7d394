"""The loop of `serve`: Prefect's runner, kept going through an outage of the server."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from prefect.runner import Runner

from clicklens.console import note, warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.notifications import notify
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
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        on_ready(schedules)
        async with asyncio.TaskGroup() as tasks:
            polling = tasks.create_task(_keep_polling(runner))
            watching = tasks.create_task(self._alert_on_outages(runner))
            while not stop.is_set() and (self.server is None or self.server.is_running):
                await asyncio.sleep(0.2)
            watching.cancel()
            if runner.started:
                await runner.astop()
            elif not runner.stopping:  # on SIGTERM the runner stops itself, and is left to finish
                polling.cancel()
        if self.server and not stop.is_set():
            text = f"The Prefect server has stopped, and so has `serve`: see {self.server.log}."
            notify(self.context, "failure", text)
            raise ClicklensError(text)

    async def _register(self, runner: Runner) -> list[SavedSchedule]:
        is_shared = self.server is None or own_database() is None
        ours = deployments(self.context, self.name)
        return await register(runner, ours, is_shared, self.context.workspace.deployed)

    async def _alert_on_outages(self, runner: Runner) -> None:
        answered, is_down = datetime.now(UTC), False
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            answered = runner.last_polled or answered
            is_silent = (datetime.now(UTC) - answered).total_seconds() >= _OUTAGE_SECONDS
            if is_silent and not is_down:
                is_down = True
                await self._alert(
                    warn, "does not answer, or denies access. No run starts until it is back."
                )
            elif is_down and not is_silent:
                with suppress(Exception):  # if the server fails again, the next pass retries
                    await self._register(runner)  # it may be back with an empty database
                    is_down = False
                    await self._alert(note, "is back. Runs that are late start now.")

    async def _alert(self, show: Callable[[str], None], news: str) -> None:
        text = f"The Prefect server at {self.url} {news}"
        show(text)
        await asyncio.to_thread(notify, self.context, "alert", text, kind="server")


async def _keep_polling(runner: Runner) -> None:
    """After three failed polls, Prefect's runner prints their tracebacks and gives up."""
    while not runner.stopping:
        try:
            with redirect_stdout(None):
                await runner.start()
        except Exception:
            await asyncio.sleep(_POLL_SECONDS)
