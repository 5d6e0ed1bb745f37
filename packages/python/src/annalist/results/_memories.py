"""Memories, and the results of writing and listing them."""

from typing import Any, Literal

from typing_extensions import NotRequired, TypedDict

Kind = Literal["semantic", "episodic", "procedural", "knowledge", "state"]


class Relation(TypedDict):
    subject: str
    predicate: str
    object: str


class Source(TypedDict, total=False):
    reference: str
    trust: Literal["trusted", "untrusted"]
    fingerprint: str
    resumes: str


class _Content(TypedDict):
    text: str
    kind: Kind
    key: NotRequired[str]
    value: NotRequired[Any]
    relation: NotRequired[Relation]
    speaker: NotRequired[str]
    role: NotRequired[str]
    tags: NotRequired[list[str]]
    metadata: NotRequired[dict[str, Any]]
    importance: NotRequired[float]
    confidence: NotRequired[float]
    pinned: NotRequired[bool]
    source: NotRequired[Source]


class _Placed(TypedDict):
    revision: int
    recordedAt: str


class _Validity(TypedDict):
    id: str
    version: int
    validFrom: str
    validTo: NotRequired[str]
    expiresAt: NotRequired[str]
    supersededBy: NotRequired[str]


class _Origin(TypedDict, total=False):
    session: str
    derivedFrom: list[str]


class Memory(_Content, _Placed, _Validity, _Origin):
    space: str
    status: Literal["active", "superseded", "forgotten"]


class _Head(TypedDict):
    space: str
    revision: int


_Ahead = TypedDict("_Ahead", {"from": str, "to": str})


class Snapshot(TypedDict):
    """The point that a read used. Pass it as `as_of` to get the same answer again."""

    revision: int
    at: str
    ahead: NotRequired[_Ahead]
    spaces: NotRequired[list[_Head]]


class _Read(TypedDict):
    snapshot: Snapshot


class _Memories(_Read):
    memories: list[Memory]


class Written(_Placed):
    id: str
    version: int
    outcome: Literal["created", "superseded", "unchanged", "revised", "forgotten", "reinstated"]
    state: NotRequired[Literal["future", "ended", "superseded", "expired"]]
    redacted: NotRequired[list[str]]


class WrittenMany(TypedDict):
    results: list[Written]
    revision: int


class _Previewed(TypedDict):
    id: str
    kind: Kind
    text: str


class _Remnant(TypedDict):
    type: Literal["reason", "query"]
    space: NotRequired[str]
    ids: list[str]
    text: NotRequired[str]


class ErasurePreview(TypedDict):
    memories: list[_Previewed]
    traces: list[str]
    remains: list[_Remnant]


class _Lack(TypedDict):
    lacks: Literal["index", "embeddings", "reranker"]
    message: str


class _Erased(TypedDict):
    erased: int
    degraded: NotRequired[list[_Lack]]
    preview: NotRequired[ErasurePreview]


class Erasure(_Placed, _Erased):
    dryRun: NotRequired[bool]
    spacesLeft: NotRequired[list[str]]


class Marked(TypedDict):
    revision: int


class Page(_Memories):
    cursor: NotRequired[str]


class _Remembered(_Placed):
    actor: NotRequired[str]
    reason: NotRequired[str]
    supersedes: NotRequired[list[str]]


class Change(_Remembered):
    type: Literal["remembered", "revised", "superseded", "forgotten", "reinstated", "erased", "lost"]
    memory: NotRequired[Memory]
    before: NotRequired[Memory]


_State = Literal["current", "future", "ended", "superseded", "expired", "forgotten"]


class _Inspected(TypedDict):
    id: str
    state: Literal[_State, "erased", "unknown"]
    memory: NotRequired[Memory]
    remembered: NotRequired[_Remembered]


class Inspection(_Read):
    memories: list[_Inspected]


class _WithState(TypedDict):
    memory: Memory
    state: _State


class _Turn(_WithState):
    facts: list[_WithState]
    outdatedBy: NotRequired[list[str]]


class Conversation(_Read):
    turns: list[_Turn]
    cursor: NotRequired[str]


class History(_Read):
    changes: list[Change]
    cursor: NotRequired[str]


class _Changed(TypedDict):
    before: Memory
    after: Memory


class _Hidden(TypedDict):
    before: NotRequired[Memory]
    after: Memory


Difference = TypedDict(
    "Difference",
    {
        "added": list[Memory],
        "removed": list[Memory],
        "changed": list[_Changed],
        "hidden": NotRequired[list[_Hidden]],
        "states": NotRequired[dict[str, _State]],
        "truncated": bool,
        "cursor": NotRequired[str],
        "from": Snapshot,
        "to": Snapshot,
    },
)

_Period = TypedDict("_Period", {"from": str, "to": str, "events": int})


class Activity(_Read):
    periods: list[_Period]
    previous: NotRequired[int]
