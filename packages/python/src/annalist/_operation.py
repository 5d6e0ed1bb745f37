"""Lets an operation be written once, as a `Call`, for both the blocking client and the asynchronous one."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

from ._calls import Call
from ._connection import AsyncConnection, Connection

P = ParamSpec("P")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class Blocking:
    _connection: Connection


class Awaiting:
    _connection: AsyncConnection


class _Method(Protocol[P, R_co]):
    @overload
    def __get__(self, instance: Blocking, owner: type, /) -> Callable[P, R_co]: ...
    @overload
    def __get__(self, instance: Awaiting, owner: type, /) -> Callable[P, Coroutine[Any, Any, R_co]]: ...


def operation(describe: Callable[Concatenate[Any, P], Call[R]]) -> _Method[P, R]:
    @wraps(describe)
    def method(self: Blocking | Awaiting, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return self._connection.call(describe(self, *args, **kwargs))

    return cast(_Method[P, R], method)
