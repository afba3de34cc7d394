"""Prefect's SQLite, with transactions that wait for one another.

Prefect begins most transactions as readers. If one of them then writes while another is writing,
SQLite fails it at once, whatever the timeout. The API answers 503, which the UI does not retry.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from prefect.server.database.configurations import AioSqliteConfiguration
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncSession, AsyncSessionTransaction


class WaitingSqlite(AioSqliteConfiguration):
    """Each transaction first waits for the write lock. Plain reads use none, and never wait."""

    @asynccontextmanager
    async def begin_transaction(
        self, session: AsyncSession, with_for_update: bool = False
    ) -> AsyncIterator[AsyncSessionTransaction]:
        async with session.begin() as transaction:
            await session.execute(text("begin immediate"))
            yield transaction
