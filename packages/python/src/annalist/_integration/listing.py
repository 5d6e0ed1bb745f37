import math
from collections.abc import Callable
from typing import Any, TypeVar

from .._space import AsyncSpace
from ..results import Memory
from . import limits

T = TypeVar("T")


async def collect(
    space: AsyncSpace, pick: Callable[[Memory], T | None], count: int | None = None, **options: Any
) -> list[T]:
    """Lists memories as of one moment, until `pick` has made something of `count` of them, or of all that it can."""
    found: list[T] = []
    cursor, size = None, 50
    while len(found) < (math.inf if count is None else count):
        page = await space.list(**options, limit=size, cursor=cursor)
        found += [picked for picked in map(pick, page["memories"]) if picked is not None]
        cursor, size = page.get("cursor"), min(4 * size, limits.BATCH)
        if cursor is None:
            break
    return found[:count]
