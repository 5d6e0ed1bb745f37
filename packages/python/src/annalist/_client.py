from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, cast

import httpx
from typing_extensions import Self, Unpack

from . import _attestation, _calls, _feed, _options, _upload, results
from ._calls import Call, job, read, records
from ._connection import AsyncConnection, Connection
from ._operation import Awaiting, Blocking, operation
from ._space import AsyncSpace, Space
from .inputs import RetentionRule, Time


class _Operations:
    _connection: Any

    @operation
    def recall(
        self, spaces: Sequence[str], query: str, **options: Unpack[_options.Search]
    ) -> Call[results.Recollection]:
        """Recalls from several spaces, ranked together."""
        return read("/v1/recall", {**options, "spaces": spaces, "query": query})

    @operation
    def context(
        self, spaces: Sequence[str], query: str, *, max_tokens: int | None = None, **options: Unpack[_options.Search]
    ) -> Call[results.Context]:
        """A context whose profile and session come from the first space, with memories recalled from all of them."""
        return read("/v1/context", {**options, "spaces": spaces, "query": query, "max_tokens": max_tokens})

    @operation
    def spaces(self, **scope: Unpack[_options.Spaces]) -> Call[results.Spaces]:
        """The spaces that have events, by name."""
        return read("/v1/spaces", scope)

    @operation
    def status(self, **scope: Unpack[_options.PagedScope]) -> Call[results.Status]:
        """The revision of each space, and how far each read model lags behind it."""
        return read("/v1/status", scope)

    @operation
    def catch_up(self, **scope: Unpack[_options.Scope]) -> Call[results.Status]:
        """Waits, however long it takes, until all that was written is indexed and embedded, or cannot be."""
        return job("/v1/catch-up", scope)

    @operation
    def rebuild(self, **scope: Unpack[_options.Scope]) -> Call[results.Status]:
        """Builds the read models anew from the log. Reads and writes go on meanwhile."""
        return job("/v1/rebuild", scope)

    @operation
    def retain(
        self, *, rules: Sequence[RetentionRule] | None = None, **options: Unpack[_options.Retain]
    ) -> Call[results.Retention]:
        """Forgets or erases what the retention rules select: those given, or else the store's own."""
        return job("/v1/retain", {**options, "rules": None if rules is None else records("rules", rules)})

    @operation
    def erase_all(self, *, prefix: str, **options: Unpack[_options.PreviewedJob]) -> Call[results.PrefixErasure]:
        """Erases every space under a prefix. If it is interrupted, run it again."""
        return job("/v1/erase-all", {**options, "prefix": prefix})

    @operation
    def mentions(self, name: str, **scope: Unpack[_options.Scope]) -> Call[results.Mentions]:
        """Every event that mentions a name, in any field and any version."""
        return job("/v1/mentions", {**scope, "name": name})

    @operation
    def traces(self, *, space: str, **options: Unpack[_options.Traces]) -> Call[results.Traces]:
        """The traced reads of a space, or those that returned a memory, each with the other spaces that it read."""
        return job("/v1/traces", {**options, "space": space})

    @operation
    def verify(self, **options: Unpack[_options.Verify]) -> Call[results.Verifications]:
        """Verifies every space, perhaps against an attestation. Damage is reported in the result, not raised."""
        return job("/v1/verify", options)

    @operation
    def create_token(
        self,
        *,
        name: str | None = None,
        role: Literal["read", "write", "admin"] | None = None,
        spaces: Sequence[str] | None = None,
        prefixes: Literal["all"] | list[str] | None = None,
        expires: Time | None = None,
    ) -> Call[results.CreatedToken]:
        """Creates a token within this one's spaces and lifetime. `expires` may also be a duration, such as "30d"."""
        fields = {"name": name, "role": role, "spaces": spaces, "prefixes": prefixes, "expires": expires}
        # It has no idempotency key, so a retry could create two.
        return replace(read("/v1/create-token", fields), once=True)

    @operation
    def list_tokens(self) -> Call[results.Tokens]:
        """The tokens that reach no further than this one's spaces, with those that are revoked or expired."""
        return read("/v1/list-tokens", {})

    @operation
    def revoke_token(self, name: str) -> Call[results.RevokedToken]:
        """Revokes a token, and with it the tokens that it created."""
        return read("/v1/revoke-token", {"name": name})

    @operation
    def whoami(self) -> Call[results.Grant]:
        """The name, role, spaces and expiry of this client's token."""
        return Call("GET", "/v1/whoami")

    def _cursor(self, options: _options.Events, follow: bool) -> _feed.Cursor[results.StoreEvent]:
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

    def events(self, *, follow: bool = False, **options: Unpack[_options.Events]) -> Generator[results.StoreEvent]:
        """The events of every space under a prefix, in the order of the log. `after` is an event's `position`."""
        return _feed.events(self._connection, self._cursor(options, follow))

    def attest(self, *, key: str, **scope: Unpack[_options.Scope]) -> str:
        """Verifies every space, and signs their heads. `key` is an Ed25519 private key in PEM, and is never sent."""
        return _attestation.sign(self.verify(**scope), key)

    def export(self, **options: Unpack[_options.Export]) -> Generator[bytes]:
        """Streams an export of one space, or of all that the token may see. It raises if the export is cut short."""
        return self._connection.download(_calls.export(options))

    def import_(self, source: bytes | Iterable[bytes], **options: Unpack[_options.Import]) -> results.Imported:
        """Uploads a file or a ZIP: bytes, a binary file, or chunks. It is not retried, and importing again is safe."""
        return cast(results.Imported, self._connection.call(_calls.upload(_upload.chunks(source), options)))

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

    def events(self, *, follow: bool = False, **options: Unpack[_options.Events]) -> AsyncGenerator[results.StoreEvent]:
        """As `Client.events`, for `async for`."""
        return _feed.async_events(self._connection, self._cursor(options, follow))

    async def attest(self, *, key: str, **scope: Unpack[_options.Scope]) -> str:
        """As `Client.attest`."""
        return _attestation.sign(await self.verify(**scope), key)

    def export(self, **options: Unpack[_options.Export]) -> AsyncGenerator[bytes]:
        """As `Client.export`, for `async for`."""
        return self._connection.download(_calls.export(options))

    async def import_(
        self, source: bytes | Iterable[bytes] | AsyncIterable[bytes], **options: Unpack[_options.Import]
    ) -> results.Imported:
        """As `Client.import_`. A blocking source is read in a thread."""
        return cast(results.Imported, await self._connection.call(_calls.upload(_upload.async_chunks(source), options)))

    async def aclose(self) -> None:
        """As `Client.close`."""
        await self._connection.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
