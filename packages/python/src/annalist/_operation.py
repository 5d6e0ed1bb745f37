"""Makes one signature a method of both the blocking client and the asynchronous one."""

from collections.abc import Callable, Coroutine
from functools import wraps
from inspect import signature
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


def operation(
    request: Callable[[str, dict[str, Any]], Call],
) -> Callable[[Callable[Concatenate[Any, P], R]], _Method[P, R]]:
    """Implements a method that has no body, by sending the arguments that were given to the route of its name."""

    def implement(declared: Callable[Concatenate[Any, P], R]) -> _Method[P, R]:
        route, bind = declared.__name__.replace("_", "-"), signature(declared).bind

        @wraps(declared)
        def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
            given = bind(self, *args, **kwargs).arguments
            fields = {name: given[name] for name in given if name not in ("self", "options")} | given.get("options", {})
            if isinstance(fields.get("ids"), str):
                fields["ids"] = [fields["ids"]]
            return self._connection.call(request(f"{self._path}/{route}", fields))

        return cast(_Method[P, R], method)

    return implement
