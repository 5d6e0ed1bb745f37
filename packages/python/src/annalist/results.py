"""What the operations return: plain dicts, in the names that the HTTP API and archives use."""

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


class Snapshot(TypedDict):
    """The point that a read used. Pass it as `as_of` to get the same answer again."""

    revision: int
    at: str
    spaces: NotRequired[list[_Head]]


class _Read(TypedDict):
    snapshot: Snapshot


class _Memories(_Read):
    memories: list[Memory]


class Written(_Placed):
    id: str
    version: int
    outcome: Literal["created", "superseded", "unchanged", "revised", "forgotten", "reinstated"]
    redacted: NotRequired[list[str]]


class WrittenMany(TypedDict):
    results: list[Written]
    revision: int


class Erasure(_Placed):
    erased: int


class Marked(TypedDict):
    revision: int


class Page(_Memories):
    cursor: NotRequired[str]


class Change(_Placed):
    type: Literal["remembered", "revised", "superseded", "forgotten", "reinstated", "erased"]
    actor: NotRequired[str]
    reason: NotRequired[str]
    supersedes: NotRequired[list[str]]
    memory: NotRequired[Memory]


class History(_Read):
    changes: list[Change]


class _Changed(TypedDict):
    before: Memory
    after: Memory


Difference = TypedDict(
    "Difference",
    {
        "added": list[Memory],
        "removed": list[Memory],
        "changed": list[_Changed],
        "truncated": bool,
        "from": Snapshot,
        "to": Snapshot,
    },
)

_Period = TypedDict("_Period", {"from": str, "to": str, "events": int})


class Activity(_Read):
    periods: list[_Period]
    previous: NotRequired[int]


class Grant(TypedDict):
    name: str
    role: Literal["read", "write", "admin"]
    prefixes: Literal["all"] | list[str]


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


class _Lack(TypedDict):
    lacks: Literal["index", "embeddings", "reranker"]
    message: str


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


class Turns(_Memories):
    tokens: int


class _Session(TypedDict):
    session: str
    turns: int
    firstAt: str
    lastAt: str


class Sessions(_Read):
    sessions: list[_Session]


class Document(TypedDict):
    added: list[str]
    superseded: list[str]
    forgotten: list[str]
    unchanged: int
    redacted: NotRequired[list[str]]
    revision: int


class _Failure(TypedDict):
    session: str
    message: str
    outage: NotRequired[Literal[True]]


class Compression(TypedDict):
    turns: int
    added: list[str]
    failures: list[_Failure]


class _Declined(TypedDict):
    text: str
    why: str


class _FactChange(TypedDict):
    type: Literal["remembered", "superseded", "forgotten"]
    memory: Memory


class Extraction(Compression):
    changes: list[_FactChange]
    declined: list[_Declined]


class Observation(WrittenMany):
    skipped: int
    extracted: NotRequired[Extraction]


class Proposal(TypedDict):
    type: Literal["duplicate", "contradiction"]
    why: str
    memories: list[Memory]
    keep: str


class Consolidation(_Read):
    degraded: list[_Lack]
    proposals: list[Proposal]
    truncated: bool


class Rollback(TypedDict):
    forgotten: list[str]
    restored: list[str]
    erased: int
    dryRun: bool
    revision: int


class _Retained(TypedDict):
    space: str
    forgotten: list[str]
    erased: list[str]


class Retention(TypedDict):
    spaces: list[_Retained]
    dryRun: bool


class _Problem(TypedDict):
    revision: int
    message: str


class Verification(_Head):
    ok: bool
    head: str
    withheld: int
    problem: NotRequired[_Problem]


class Verifications(TypedDict):
    ok: bool
    spaces: list[Verification]


class Spaces(TypedDict):
    spaces: list[_Head]


class _Lag(TypedDict):
    lag: int


class _Progress(_Lag):
    checkpoint: int


class _SpaceStatus(_Head):
    memories: _Progress
    search: _Progress
    embeddings: _Lag


class Status(TypedDict):
    embedder: str
    ranking: int
    spaces: list[_SpaceStatus]


class _Skipped(TypedDict):
    why: str
    count: int
    first: str


class Imported(TypedDict):
    formats: list[str]
    spaces: int
    imported: int
    skipped: int
    reasons: list[_Skipped]
    warnings: list[str]
    redacted: list[str]
    dryRun: bool


class _Standing(_Validity):
    forgotten: NotRequired[Literal[True]]


class _Trace(_Asked):
    scores: NotRequired[list[float]]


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
    idempotency: NotRequired[str]
    type: Literal[
        "remembered", "revised", "forgotten", "reinstated", "confirmed", "erased", "recalled", "used", "cleared"
    ]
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
