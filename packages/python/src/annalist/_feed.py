"""A feed of events. After a broken connection it resumes where it was, and a follower never stops trying."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Generator
from typing import Any, Generic, TypeVar

from httpx_sse import EventSource, ServerSentEvent

from ._calls import Call
from ._connection import AsyncConnection, Connection
from ._errors import AnnalistError
from ._json import decode
from .results import Event

E = TypeVar("E", bound=Event)

# An idle feed sends a comment this often.
_HEARTBEAT_SECONDS = 15


class Cursor(Generic[E]):
    """How far a feed has got, and what to do when it breaks."""

    def __init__(self, connection: Connection | AsyncConnection, path: str, query: dict[str, Any]) -> None:
        self._connection, self._path, self._query = connection, path, query
        self._attempt = 0
        self._ended = False

    @property
    def done(self) -> bool:
        return self._ended or (self._query["follow"] and self._connection.http.is_closed)

    def call(self) -> Call:
        return Call("GET", self._path, query=self._query, patience=_HEARTBEAT_SECONDS)

    def take(self, message: ServerSentEvent) -> E | None:
        if message.event == "problem":
            problem = decode(message.data)
            raise AnnalistError(problem["code"], problem["detail"])
        self._ended = message.event == "end"
        if message.event != "message" or not message.data:
            return None
        event: E = decode(message.data)
        self._query["after"], self._attempt = message.id, 0
        return event

    def pause(self, error: AnnalistError) -> float:
        if self.done:
            return 0
        self._attempt += 1
        retries = math.inf if self._query["follow"] else self._connection.retries
        return self._connection.pause(error, self._attempt - 1, retries)


def events(connection: Connection, cursor: Cursor[E]) -> Generator[E]:
    while not cursor.done:
        try:
            with connection.open(cursor.call()) as response:
                for message in EventSource(response).iter_sse():
                    if event := cursor.take(message):
                        yield event
                    if cursor.done:
                        return
            raise AnnalistError("unavailable", "the server ended the feed early")
        except AnnalistError as error:
            time.sleep(cursor.pause(error))


async def async_events(connection: AsyncConnection, cursor: Cursor[E]) -> AsyncGenerator[E]:
    while not cursor.done:
        try:
            async with connection.open(cursor.call()) as response:
                async for message in EventSource(response).aiter_sse():
                    if event := cursor.take(message):
                        yield event
                    if cursor.done:
                        return
            raise AnnalistError("unavailable", "the server ended the feed early")
        except AnnalistError as error:
            await asyncio.sleep(cursor.pause(error))
