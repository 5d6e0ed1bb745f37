"""The results of operations on a whole store, and its events."""

from typing import Literal

from typing_extensions import NotRequired, TypedDict

from ._memories import _Content, _Erased, _Head, _Origin, _Placed, _Validity
from ._recall import _Asked, _Occasion

EventType = Literal[
    "remembered", "revised", "forgotten", "reinstated", "confirmed", "erased", "lost", "recalled", "used", "cleared"
]


class _Damaged(TypedDict):
    space: str
    message: str


class _Partial(TypedDict):
    damaged: NotRequired[list[_Damaged]]


class _ErasedSpace(_Head, _Erased):
    pass


class PrefixErasure(TypedDict):
    erased: int
    spaces: list[_ErasedSpace]
    dryRun: bool


class _Mention(_Placed):
    space: str
    type: EventType
    id: str
    fields: list[str]
    text: str


class Mentions(_Partial):
    mentions: list[_Mention]


class _TracedRead(TypedDict):
    id: str
    recordedAt: str
    actor: NotRequired[str]
    requestId: NotRequired[str]
    spaces: list[str]
    query: NotRequired[str]


class Traces(_Partial):
    traces: list[_TracedRead]
    cursor: NotRequired[str]


class _Lost(_Occasion):
    id: str
    type: EventType


class Repair(TypedDict):
    lost: list[_Lost]
    revision: int
    dryRun: bool


class _Problem(TypedDict):
    revision: int
    message: str


class Verification(_Head):
    ok: bool
    head: str
    withheld: int
    attested: NotRequired[int]
    problem: NotRequired[_Problem]


class Verifications(TypedDict):
    ok: bool
    spaces: list[Verification]


class Spaces(_Partial):
    spaces: list[_Head]
    cursor: NotRequired[str]


class _Lag(TypedDict):
    lag: int


class _Progress(_Lag):
    checkpoint: int


class _SpaceStatus(_Head):
    memories: _Progress
    search: _Progress
    embeddings: _Lag


class Status(_Partial):
    embedder: str
    ranking: int
    spaces: list[_SpaceStatus]
    cursor: NotRequired[str]


class _Skipped(TypedDict):
    why: str
    count: int
    first: str


class Imported(_Partial):
    formats: list[str]
    spaces: int
    imported: int
    revised: NotRequired[int]
    forgotten: NotRequired[int]
    skipped: int
    reasons: list[_Skipped]
    warnings: list[str]
    redacted: list[str]
    dryRun: bool


class Grant(TypedDict):
    name: str
    role: Literal["read", "write", "admin"]
    prefixes: Literal["all"] | list[str]
    spaces: NotRequired[list[str]]
    expiresAt: NotRequired[str]


class Token(Grant):
    createdAt: str
    revokedAt: NotRequired[str]


class CreatedToken(Token):
    token: str


class RevokedToken(Token):
    descendants: list[str]


class Tokens(TypedDict):
    tokens: list[Token]


class _Standing(_Validity):
    forgotten: NotRequired[Literal[True]]


class _Trace(_Asked):
    scores: NotRequired[list[float]]
    sealedRequest: NotRequired[str]
    share: NotRequired[str]


class _Payload(TypedDict):
    salt: str
    content: NotRequired[_Content]
    trace: NotRequired[_Trace]
    reason: NotRequired[str]
    request: NotRequired[str]


class Event(_Occasion, _Origin):
    """docs/format.md says which types have which of the optional fields. The payload is None once erased."""

    format: Literal[1]
    space: str
    commit: int
    clockAt: NotRequired[str]
    idempotency: NotRequired[str]
    type: EventType
    id: str
    standings: NotRequired[list[_Standing]]
    version: NotRequired[int]
    ids: NotRequired[list[str]]
    trace: NotRequired[str]
    count: NotRequired[int]
    digest: str
    previous: str
    hash: str
    payload: _Payload | None


class StoreEvent(Event):
    """An event in a feed of many spaces. Its position is only for passing back as `after`, to the same store."""

    position: str
