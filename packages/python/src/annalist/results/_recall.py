"""The results of recall, and its traces."""

from typing import Any, Literal

from typing_extensions import NotRequired, TypedDict

from ._memories import Memory, _Lack, _Memories, _Placed, _Read


class Passage(TypedDict):
    """The offsets count UTF-16 code units, so they are Python's only in a text with no character beyond U+FFFF."""

    start: int
    end: int
    text: str


class Hit(TypedDict):
    memory: Memory
    score: float
    why: dict[str, float]
    relevance: float
    passage: NotRequired[Passage]
    outdatedBy: NotRequired[list[str]]


class _Searched(_Read):
    degraded: list[_Lack]
    trace: NotRequired[str]


class Recollection(_Searched):
    hits: list[Hit]


class Context(_Searched, _Memories):
    text: str
    tokens: int


class Profile(_Memories):
    text: str
    omitted: int


class _Entity(TypedDict):
    name: str
    depth: int


class Neighbourhood(_Memories):
    entities: list[_Entity]
    truncated: bool


class _Occasion(_Placed):
    actor: NotRequired[str]


class _Asked(TypedDict):
    operation: Literal["recall", "context"]
    spaces: list[str]
    query: NotRequired[str]
    options: dict[str, Any]
    requestId: NotRequired[str]
    ranking: NotRequired[int]
    lacked: list[str]


class _TracedHit(TypedDict):
    memory: Memory
    score: NotRequired[float]
    used: bool


class Traced(_Occasion, _Asked):
    id: str
    hits: list[_TracedHit]


class _Use(_Occasion):
    trace: NotRequired[str]


class Usage(_Read):
    retrieved: list[_Use]
    used: list[_Use]
    cursor: NotRequired[str]
