from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable
from typing import Any, cast

import httpx
from typing_extensions import Self, Unpack

from . import _attestation, _calls, _feed, _upload
from ._connection import AsyncConnection, Connection
from ._generated import (
    EventsOptions,
    ExportOptions,
    Imported,
    ImportOptions,
    ScopeOptions,
    StoreEvent,
    _StoreOperations,
)
from ._operation import Awaiting, Blocking
from ._space import AsyncSpace, Space


class _Operations(_StoreOperations):
    _connection: Any
    _path = "/v1"

    def _cursor(self, options: EventsOptions, follow: bool) -> _feed.Cursor[StoreEvent]:
        query = _calls.query({**options, "follow": bool(follow)}, None)
        return _feed.Cursor(self._connection, "/v1/events", query)


class Client(Blocking, _Operations):
    """A store behind a server, as far as the token reaches. Threads may share one.

    `timeout` is the seconds that each attempt waits on a silent server, and `retries` how often to try again when it
    is unreachable, busy or stopping. Each write carries an idempotency key, so a retry never writes twice.
    """

    def __init__(self, url: str, token: str, *, timeout: float = 30, retries: int = 4) -> None:
        self._connection = Connection(httpx.Client, url, token, timeout, retries)

    def space(self, name: str) -> Space:
        """The space with this name, such as `acme:user:ana`. It exists from its first write."""
        return Space(self._connection, name)

    def events(self, *, follow: bool = False, **options: Unpack[EventsOptions]) -> Generator[StoreEvent]:
        """The events of every space under a prefix, in the order of the log. `after` is an event's `position`."""
        return _feed.events(self._connection, self._cursor(options, follow))

    def attest(self, *, key: str, **scope: Unpack[ScopeOptions]) -> str:
        """Verifies every space, and signs their heads. `key` is an Ed25519 private key in PEM, and is never sent."""
        return _attestation.sign(self.verify(**scope), key)

    def export(self, **options: Unpack[ExportOptions]) -> Generator[bytes]:
        """Streams an export of one space, or of all that the token may see. It raises if the export is cut short."""
        return self._connection.download(_calls.export(options))

    def import_(self, source: bytes | Iterable[bytes], **options: Unpack[ImportOptions]) -> Imported:
        """Uploads a file or a ZIP: bytes, a binary file, or chunks. It is not retried, and importing again is safe."""
        return cast(Imported, self._connection.call(_calls.upload(_upload.chunks(source), options)))

    def close(self) -> None:
        """Closes the connections, and refuses further calls."""
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Awaiting, _Operations):
    """A `Client` for asyncio, whose operations are awaited."""

    def __init__(self, url: str, token: str, *, timeout: float = 30, retries: int = 4) -> None:
        self._connection = AsyncConnection(httpx.AsyncClient, url, token, timeout, retries)

    def space(self, name: str) -> AsyncSpace:
        """As `Client.space`."""
        return AsyncSpace(self._connection, name)

    def events(self, *, follow: bool = False, **options: Unpack[EventsOptions]) -> AsyncGenerator[StoreEvent]:
        """As `Client.events`, for `async for`."""
        return _feed.async_events(self._connection, self._cursor(options, follow))

    async def attest(self, *, key: str, **scope: Unpack[ScopeOptions]) -> str:
        """As `Client.attest`."""
        return _attestation.sign(await self.verify(**scope), key)

    def export(self, **options: Unpack[ExportOptions]) -> AsyncGenerator[bytes]:
        """As `Client.export`, for `async for`."""
        return self._connection.download(_calls.export(options))

    async def import_(
        self, source: bytes | Iterable[bytes] | AsyncIterable[bytes], **options: Unpack[ImportOptions]
    ) -> Imported:
        """As `Client.import_`. A blocking source is read in a thread."""
        return cast(Imported, await self._connection.call(_calls.upload(_upload.async_chunks(source), options)))

    async def aclose(self) -> None:
        """As `Client.close`."""
        await self._connection.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
