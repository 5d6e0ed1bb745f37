from collections.abc import AsyncGenerator, Generator
from typing import Any

from typing_extensions import Unpack

from . import _calls, _feed
from ._connection import AsyncConnection, Connection
from ._errors import AnnalistError
from ._generated import AsOfOptions, Event, _SpaceOperations
from ._operation import Awaiting, Blocking


class _Operations(_SpaceOperations):
    def __init__(self, connection: Connection | AsyncConnection, name: str) -> None:
        # The server judges any name that a URL can carry to it.
        if not isinstance(name, str) or name in ("", ".", ".."):
            raise AnnalistError("invalid", 'space: must be a colon path such as "acme:user:ana"')
        self.name = name
        self._connection: Any = connection
        self._path = f"/v1/spaces/{_calls.escape('space', name)}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"

    def _cursor(self, after: int, follow: bool, salvage: bool, when: AsOfOptions) -> _feed.Cursor[Event]:
        query = _calls.query({**when, "after": after, "follow": bool(follow), "salvage": salvage or None}, self.name)
        return _feed.Cursor(self._connection, f"{self._path}/events", query)


class Space(Blocking, _Operations):
    """One owner's memories: one stream of events, one hash chain, one order. `Client.space` makes one."""

    def events(
        self, *, after: int = 0, follow: bool = False, salvage: bool = False, **when: Unpack[AsOfOptions]
    ) -> Generator[Event]:
        """The events after a revision, in order. With `follow` it waits for more, and reconnects for ever.

        With `salvage` it gives each event that is intact, even if the rest of its batch is not.
        """
        return _feed.events(self._connection, self._cursor(after, follow, salvage, when))


class AsyncSpace(Awaiting, _Operations):
    """A `Space` whose operations are awaited. `AsyncClient.space` makes one."""

    def events(
        self, *, after: int = 0, follow: bool = False, salvage: bool = False, **when: Unpack[AsOfOptions]
    ) -> AsyncGenerator[Event]:
        """As `Space.events`, for `async for`."""
        return _feed.async_events(self._connection, self._cursor(after, follow, salvage, when))
