"""Lets work of several requests be written once, as a coroutine on an `AsyncSpace`, and run on either kind of space."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from .._calls import Call
from .._connection import AsyncConnection, Connection
from .._errors import AnnalistError
from .._space import AsyncSpace, Space

P = ParamSpec("P")
R = TypeVar("R")
Work = Callable[Concatenate[AsyncSpace, P], Coroutine[Any, Any, R]]
"""It may await nothing but the space's operations."""


def run(space: Space | AsyncSpace, work: Work[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Blocks until the work is done. It needs no event loop, since the work is never suspended."""
    if isinstance(space, AsyncSpace):
        raise AnnalistError("invalid", "space: a blocking call needs a space of annalist.Client, not of AsyncClient")
    eager = AsyncSpace(cast(AsyncConnection, _Eager(space._connection)), space.name)
    try:
        work(eager, *args, **kwargs).send(None)
    except StopIteration as done:
        return cast(R, done.value)
    raise AssertionError("the work awaited something other than its space")


async def arun(space: Space | AsyncSpace, work: Work[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """A blocking space works in a thread, which leaves the event loop free."""
    if isinstance(space, AsyncSpace):
        return await work(space, *args, **kwargs)
    return await asyncio.to_thread(lambda: run(space, work, *args, **kwargs))


class _Eager:
    """A blocking connection with the interface of an asynchronous one."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def call(self, call: Call) -> Any:
        return self._connection.call(call)
