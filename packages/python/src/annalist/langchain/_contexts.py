"""Every step of a tool loop gets the context of the first, so that prompt caches and signed reasoning hold."""

import threading
from collections import OrderedDict

from .._integration import limits
from .._space import AsyncSpace
from ..results import Context

_LOOPS = 1_000


class HeldContexts:
    """The contexts of the latest questions."""

    def __init__(self) -> None:
        self._held: OrderedDict[object, Context] = OrderedDict()
        self._lock = threading.Lock()

    def hold(self, key: object, context: Context) -> None:
        with self._lock:
            self._held[key] = context
            self._held.move_to_end(key)
            if len(self._held) > _LOOPS:
                self._held.popitem(last=False)

    async def find(self, space: AsyncSpace, key: object) -> Context | None:
        """What was forgotten or erased meanwhile, whole or a passage of a turn, must reach no prompt."""
        context = self._held.get(key)
        memories = context["memories"] if context else []
        for start in range(0, len(memories), limits.BATCH):
            shown = memories[start : start + limits.BATCH]
            inspected = await space.inspect([memory["id"] for memory in shown])
            for then, found in zip(shown, inspected["memories"], strict=True):
                now = found.get("memory")
                if not now or now["status"] == "forgotten":
                    return None
                if then["kind"] == "episodic" and now["text"] != then["text"]:
                    return None
        return context
