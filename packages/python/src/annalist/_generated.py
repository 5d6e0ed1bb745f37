# Generated from the declarations of the operations by `npm run generate`. Do not edit it.
# mypy: disable-error-code="empty-body"

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, Literal

from typing_extensions import NotRequired, TypedDict, Unpack

from . import _requests
from ._operation import operation

Kind = Literal["semantic", "episodic", "procedural", "knowledge", "state"]

EventType = Literal[
    "remembered", "revised", "forgotten", "reinstated", "confirmed", "erased", "lost", "cleared", "recalled", "used"
]

MemoryState = Literal["current", "future", "ended", "superseded", "expired", "forgotten"]

MemoryStatus = Literal["active", "superseded", "forgotten"]

class Relation(TypedDict):
    subject: str
    predicate: str
    object: str

class Source(TypedDict, total=False):
    reference: str
    trust: Literal["trusted", "untrusted"]
    fingerprint: str
    resumes: str

class Content(TypedDict):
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

class Memory(Content):
    session: NotRequired[str]
    derivedFrom: NotRequired[list[str]]
    id: str
    space: str
    version: int
    status: MemoryStatus
    validFrom: str
    validTo: NotRequired[str]
    expiresAt: NotRequired[str]
    supersededBy: NotRequired[str]
    recordedAt: str
    revision: int

_SnapshotAhead = TypedDict("_SnapshotAhead", {"from": str, "to": str})

_SnapshotSpace = TypedDict("_SnapshotSpace", {"space": str, "revision": int})

class Snapshot(TypedDict):
    revision: int
    at: str
    ahead: NotRequired[_SnapshotAhead]
    spaces: NotRequired[list[_SnapshotSpace]]

class _EventStandingCause(TypedDict):
    id: str
    by: NotRequired[Literal["request", "erasure", "rejection"]]
    alone: NotRequired[Literal[True]]

class _EventStanding(TypedDict):
    id: str
    version: int
    validFrom: str
    validTo: NotRequired[str]
    expiresAt: NotRequired[str]
    forgotten: NotRequired[Literal[True]]
    causes: NotRequired[list[_EventStandingCause]]
    supersededBy: NotRequired[str]

_EventPayloadContentPassage = TypedDict("_EventPayloadContentPassage", {"start": int, "end": int, "turn": str})

class _EventPayloadContentUncutCut(TypedDict):
    start: int
    end: int
    cause: NotRequired[_EventStandingCause]

class _EventPayloadContentUncut(TypedDict):
    metadata: NotRequired[dict[str, Any]]
    value: NotRequired[Any]
    text: str
    cuts: list[_EventPayloadContentUncutCut]

_EventPayloadContentImportedOwner = TypedDict("_EventPayloadContentImportedOwner", {"kind": str, "id": str})

class _EventPayloadContentImported(TypedDict, total=False):
    files: list[str]
    folder: str
    series: str
    block: str
    wording: str
    owner: _EventPayloadContentImportedOwner
    withheld: Literal[True]

class _EventPayloadContent(Content, total=False):
    passages: list[_EventPayloadContentPassage]
    uncut: _EventPayloadContentUncut
    replaces: list[str]
    imported: _EventPayloadContentImported

class _EventPayloadTrace(TypedDict):
    operation: Literal["recall", "context"]
    spaces: list[str]
    query: NotRequired[str]
    sealedRequest: NotRequired[str]
    share: NotRequired[str]
    requestId: NotRequired[str]
    options: dict[str, Any]
    ranking: NotRequired[int]
    scores: NotRequired[list[float]]
    lacked: list[str]

class _EventPayload(TypedDict):
    salt: str
    content: NotRequired[_EventPayloadContent]
    fingerprints: NotRequired[list[str]]
    trace: NotRequired[_EventPayloadTrace]
    reason: NotRequired[str]
    request: NotRequired[str]

class _EventAnswer(TypedDict):
    revision: int
    at: str
    scores: NotRequired[list[float]]
    turn: NotRequired[str]

class Event(TypedDict):
    type: EventType
    id: str
    session: NotRequired[str]
    derivedFrom: NotRequired[list[str]]
    place: NotRequired[int]
    standings: NotRequired[list[_EventStanding]]
    format: Literal[1, 2]
    space: str
    stream: NotRequired[str]
    revision: int
    commit: int
    recordedAt: str
    clockAt: NotRequired[str]
    actor: NotRequired[str]
    names: NotRequired[str]
    idempotency: NotRequired[str]
    digest: str
    previous: str
    hash: str
    payload: _EventPayload | None
    version: NotRequired[int]
    ids: NotRequired[list[str]]
    forgotten: NotRequired[list[str]]
    shortened: NotRequired[list[str]]
    count: NotRequired[int]
    answer: NotRequired[_EventAnswer]
    trace: NotRequired[str]

class Grant(TypedDict):
    name: str
    role: Literal["read", "write", "admin"]
    prefixes: Literal["all"] | list[str]
    spaces: NotRequired[list[str]]
    expiresAt: NotRequired[str]

class Passage(TypedDict):
    start: int
    end: int
    text: str

class Token(Grant):
    createdAt: str
    revokedAt: NotRequired[str]

_ActivityPeriod = TypedDict("_ActivityPeriod", {"from": str, "to": str, "events": int})

class Activity(TypedDict):
    periods: list[_ActivityPeriod]
    previous: NotRequired[int]
    snapshot: Snapshot

_ChangePassage = TypedDict("_ChangePassage", {"turn": str, "text": str})

class Change(TypedDict):
    revision: int
    recordedAt: str
    actor: NotRequired[str]
    type: Literal["remembered", "revised", "superseded", "forgotten", "shortened", "reinstated", "rejected", "restored", "erased", "lost"]
    reason: NotRequired[str]
    supersedes: NotRequired[list[str]]
    passages: NotRequired[list[_ChangePassage]]
    model: NotRequired[str]
    instructionsVersion: NotRequired[str]
    restored: NotRequired[list[str]]
    memory: NotRequired[Memory]
    before: NotRequired[Memory]

_Degraded = TypedDict("_Degraded", {"lacks": Literal["index", "embeddings", "reranker"], "message": str})

class Context(TypedDict):
    text: str
    tokens: int
    memories: list[Memory]
    snapshot: Snapshot
    degraded: list[_Degraded]
    trace: NotRequired[str]
    told: NotRequired[str]

_ConversationTurnFact = TypedDict("_ConversationTurnFact", {"memory": Memory, "state": MemoryState})

_ConversationTurnOutdatedPassage = TypedDict("_ConversationTurnOutdatedPassage", {"start": int, "end": int})

class _ConversationTurn(TypedDict):
    memory: Memory
    state: MemoryState
    facts: list[_ConversationTurnFact]
    outdatedBy: NotRequired[list[str]]
    outdatedPassages: NotRequired[list[_ConversationTurnOutdatedPassage]]

class Conversation(TypedDict):
    turns: list[_ConversationTurn]
    cursor: NotRequired[str]
    snapshot: Snapshot
    degraded: NotRequired[list[_Degraded]]

_Damaged = TypedDict("_Damaged", {"space": str, "message": str})

_DifferenceChanged = TypedDict("_DifferenceChanged", {"before": Memory, "after": Memory})

_DifferenceHidden = TypedDict("_DifferenceHidden", {"before": NotRequired[Memory], "after": Memory})

Difference = TypedDict("Difference", {
    "added": list[Memory],
    "removed": list[Memory],
    "changed": list[_DifferenceChanged],
    "corrected": NotRequired[list[_DifferenceChanged]],
    "hidden": NotRequired[list[_DifferenceHidden]],
    "states": NotRequired[dict[str, MemoryState]],
    "truncated": bool,
    "cursor": NotRequired[str],
    "from": Snapshot,
    "to": Snapshot
})

_ErasurePreviewMemory = TypedDict("_ErasurePreviewMemory", {"id": str, "kind": Kind, "text": str})

_ErasurePreviewPassage = TypedDict("_ErasurePreviewPassage", {"turn": str, "text": str, "erased": bool})

class _ErasurePreviewRemain(TypedDict):
    type: Literal["reason", "query"]
    space: NotRequired[str]
    ids: list[str]
    text: NotRequired[str]

class ErasurePreview(TypedDict):
    memories: list[_ErasurePreviewMemory]
    passages: NotRequired[list[_ErasurePreviewPassage]]
    traces: list[str]
    remains: list[_ErasurePreviewRemain]

class _ErasureRemainsSharedRead(TypedDict):
    trace: str
    actor: NotRequired[str]
    requestId: NotRequired[str]

class _ErasureRemains(TypedDict, total=False):
    space: str
    sessions: list[str]
    actors: list[str]
    idempotencyKeys: int
    sharedReads: list[_ErasureRemainsSharedRead]

class Erasure(TypedDict):
    erased: int
    revision: int
    recordedAt: str
    forgotten: NotRequired[list[str]]
    shortened: NotRequired[list[str]]
    dryRun: NotRequired[bool]
    preview: NotRequired[ErasurePreview]
    degraded: NotRequired[list[_Degraded]]
    pseudonym: NotRequired[str]
    remains: NotRequired[_ErasureRemains]
    tokensLeft: NotRequired[list[str]]
    spacesLeft: NotRequired[list[str]]

class _ExplanationHit(TypedDict):
    memory: Memory
    score: NotRequired[float]
    why: NotRequired[dict[str, float]]
    relevance: NotRequired[float]
    passage: NotRequired[Passage]
    outdatedBy: NotRequired[list[str]]
    outdatedPassages: NotRequired[list[_ConversationTurnOutdatedPassage]]

class Hit(TypedDict):
    memory: Memory
    score: float
    why: dict[str, float]
    relevance: float
    passage: NotRequired[Passage]
    outdatedBy: NotRequired[list[str]]
    outdatedPassages: NotRequired[list[_ConversationTurnOutdatedPassage]]

class _ExplanationVerdict(TypedDict):
    reason: Literal["given", "other_space", "later", "not_current", "filtered", "irrelevant", "outranked", "repeat", "told", "budget", "changed"]
    message: str
    memory: Memory
    state: NotRequired[MemoryState]
    filters: NotRequired[list[str]]
    hit: NotRequired[Hit]
    rival: NotRequired[Hit]

class Explanation(TypedDict):
    hits: list[_ExplanationHit]
    same: bool
    degraded: list[_Degraded]
    verdict: NotRequired[_ExplanationVerdict]

class _ExtractionChange(TypedDict):
    type: Literal["remembered", "superseded", "forgotten"]
    memory: Memory

_ExtractionDeclined = TypedDict("_ExtractionDeclined", {"text": str, "why": str, "conflict": NotRequired[str]})

class _ExtractionFailure(TypedDict):
    session: str
    message: str
    turn: NotRequired[str]
    outage: NotRequired[Literal[True]]

class Extraction(TypedDict):
    turns: int
    added: list[str]
    changes: list[_ExtractionChange]
    declined: list[_ExtractionDeclined]
    failures: list[_ExtractionFailure]

class _ForgettingPreview(TypedDict):
    memories: list[_ErasurePreviewMemory]
    passages: NotRequired[list[_ErasurePreviewPassage]]

class Forgetting(TypedDict):
    id: str
    version: int
    revision: int
    recordedAt: str
    outcome: Literal["created", "superseded", "unchanged", "revised", "forgotten", "reinstated", "rejected"]
    state: NotRequired[Literal["future", "ended", "superseded", "expired"]]
    redacted: NotRequired[list[str]]
    forgotten: NotRequired[list[str]]
    shortened: NotRequired[list[str]]
    dryRun: NotRequired[bool]
    preview: NotRequired[_ForgettingPreview]

class History(TypedDict):
    changes: list[Change]
    cursor: NotRequired[str]
    snapshot: Snapshot

_ImportedReason = TypedDict("_ImportedReason", {"why": str, "count": int, "first": str})

class Imported(TypedDict):
    formats: list[str]
    spaces: int
    imported: int
    replaced: NotRequired[int]
    renamed: NotRequired[int]
    revised: NotRequired[int]
    forgotten: NotRequired[int]
    restored: NotRequired[int]
    kept: NotRequired[int]
    skipped: int
    reasons: list[_ImportedReason]
    warnings: list[str]
    redacted: list[str]
    dryRun: bool
    damaged: NotRequired[list[_Damaged]]

class _InspectionMemoryRemembered(TypedDict):
    revision: int
    recordedAt: str
    actor: NotRequired[str]
    reason: NotRequired[str]
    supersedes: NotRequired[list[str]]

class _InspectionMemory(TypedDict):
    id: str
    state: Literal["current", "future", "ended", "superseded", "expired", "forgotten", "erased", "unknown"]
    memory: NotRequired[Memory]
    remembered: NotRequired[_InspectionMemoryRemembered]
    outdatedBy: NotRequired[list[str]]
    outdatedPassages: NotRequired[list[_ConversationTurnOutdatedPassage]]
    rejected: NotRequired[Literal[True]]
    forgottenPassages: NotRequired[list[str]]

class Inspection(TypedDict):
    memories: list[_InspectionMemory]
    snapshot: Snapshot

class Marked(TypedDict):
    revision: int

_NeighbourhoodEntity = TypedDict("_NeighbourhoodEntity", {"name": str, "depth": int})

class Neighbourhood(TypedDict):
    entities: list[_NeighbourhoodEntity]
    memories: list[Memory]
    truncated: bool
    snapshot: Snapshot

_NewsSpace = TypedDict("_NewsSpace", {"space": str, "revision": int, "isNew": bool, "erased": bool})

class News(TypedDict):
    position: str
    spaces: list[_NewsSpace]
    erased: bool
    damaged: NotRequired[list[_Damaged]]

class ObeyedRequest(TypedDict):
    id: str
    outcome: Literal["forgotten", "unclear", "too_broad"]
    forgotten: list[str]
    shortened: list[str]
    pinned: NotRequired[list[str]]

class Page(TypedDict):
    memories: list[Memory]
    cursor: NotRequired[str]
    snapshot: Snapshot

class Profile(TypedDict):
    text: str
    memories: list[Memory]
    omitted: int
    snapshot: Snapshot

class Proposal(TypedDict):
    type: Literal["duplicate", "contradiction"]
    why: str
    memories: list[Memory]
    keep: str

class Recollection(TypedDict):
    hits: list[Hit]
    snapshot: Snapshot
    degraded: list[_Degraded]
    trace: NotRequired[str]

class Reinstatement(TypedDict):
    id: str
    version: int
    revision: int
    recordedAt: str
    outcome: Literal["created", "superseded", "unchanged", "revised", "forgotten", "reinstated", "rejected"]
    state: NotRequired[Literal["future", "ended", "superseded", "expired"]]
    redacted: NotRequired[list[str]]
    reinstated: NotRequired[list[str]]

class Rejection(TypedDict):
    id: str
    version: int
    revision: int
    recordedAt: str
    outcome: Literal["created", "superseded", "unchanged", "revised", "forgotten", "reinstated", "rejected"]
    state: NotRequired[Literal["future", "ended", "superseded", "expired"]]
    redacted: NotRequired[list[str]]
    restored: NotRequired[list[str]]

class Replay(TypedDict):
    turns: int
    declined: list[_ExtractionDeclined]
    added: list[Memory]
    changed: list[_DifferenceChanged]
    dropped: list[Memory]
    failures: list[_ExtractionFailure]
    dryRun: bool
    answers: NotRequired[str]
    revision: int

class Spaces(TypedDict):
    spaces: list[_SnapshotSpace]
    cursor: NotRequired[str]
    damaged: NotRequired[list[_Damaged]]

_StatusSpaceMemories = TypedDict("_StatusSpaceMemories", {"checkpoint": int, "lag": int})

_StatusSpaceEmbeddings = TypedDict("_StatusSpaceEmbeddings", {"lag": int})

class _StatusSpaceExtraction(TypedDict):
    unread: int
    oldestUnreadSeconds: int
    failures: int
    refused: int

class _StatusSpace(TypedDict):
    space: str
    revision: int
    memories: _StatusSpaceMemories
    search: _StatusSpaceMemories
    embeddings: _StatusSpaceEmbeddings
    extraction: NotRequired[_StatusSpaceExtraction]

class Status(TypedDict):
    embedder: str
    ranking: int
    spaces: list[_StatusSpace]
    cursor: NotRequired[str]
    damaged: NotRequired[list[_Damaged]]

_TracedHit = TypedDict("_TracedHit", {"memory": Memory, "score": NotRequired[float], "used": bool})

class Traced(TypedDict):
    revision: int
    recordedAt: str
    actor: NotRequired[str]
    operation: Literal["recall", "context"]
    spaces: list[str]
    query: NotRequired[str]
    requestId: NotRequired[str]
    options: dict[str, Any]
    ranking: NotRequired[int]
    lacked: list[str]
    id: str
    hits: list[_TracedHit]
    erased: NotRequired[Literal[True]]

class _UsageRetrieved(TypedDict):
    revision: int
    recordedAt: str
    actor: NotRequired[str]
    trace: NotRequired[str]

class Usage(TypedDict):
    retrieved: list[_UsageRetrieved]
    used: list[_UsageRetrieved]
    cursor: NotRequired[str]
    snapshot: Snapshot

_VerificationProblem = TypedDict("_VerificationProblem", {"revision": int, "message": str})

class Verification(TypedDict):
    space: str
    ok: bool
    revision: int
    head: str
    withheld: int
    attested: NotRequired[int]
    problem: NotRequired[_VerificationProblem]

class Verifications(TypedDict):
    ok: bool
    spaces: list[Verification]

class Written(TypedDict):
    id: str
    version: int
    revision: int
    recordedAt: str
    outcome: Literal["created", "superseded", "unchanged", "revised", "forgotten", "reinstated", "rejected"]
    state: NotRequired[Literal["future", "ended", "superseded", "expired"]]
    redacted: NotRequired[list[str]]

class WrittenMany(TypedDict):
    results: list[Written]
    revision: int

class Compression(TypedDict):
    turns: int
    added: list[str]
    failures: list[_ExtractionFailure]

class Consolidation(TypedDict):
    proposals: list[Proposal]
    truncated: bool
    snapshot: Snapshot
    degraded: list[_Degraded]

class CreatedToken(Token):
    token: str

class Document(TypedDict):
    added: list[str]
    superseded: list[str]
    forgotten: list[str]
    unchanged: int
    erased: NotRequired[int]
    redacted: NotRequired[list[str]]
    revision: int

class _MentionsMention(TypedDict):
    space: str
    revision: int
    recordedAt: str
    type: EventType
    id: str
    fields: list[str]
    text: str

class Mentions(TypedDict):
    mentions: list[_MentionsMention]
    damaged: NotRequired[list[_Damaged]]

class Observation(WrittenMany):
    skipped: int
    requests: NotRequired[list[ObeyedRequest]]
    extracted: NotRequired[Extraction]

class _PrefixErasureSpace(TypedDict):
    erased: int
    revision: int
    preview: NotRequired[ErasurePreview]
    degraded: NotRequired[list[_Degraded]]
    pseudonym: NotRequired[str]
    remains: NotRequired[_ErasureRemains]
    tokensLeft: NotRequired[list[str]]
    space: str

class PrefixErasure(TypedDict):
    erased: int
    spaces: list[_PrefixErasureSpace]
    dryRun: bool
    damaged: NotRequired[list[_Damaged]]

class _RepairLost(TypedDict):
    revision: int
    recordedAt: str
    actor: NotRequired[str]
    id: str
    type: EventType

class Repair(TypedDict):
    lost: list[_RepairLost]
    revision: int
    dryRun: bool

_RetentionSpace = TypedDict("_RetentionSpace", {"space": str, "forgotten": list[str], "erased": list[str]})

class Retention(TypedDict):
    spaces: list[_RetentionSpace]
    dryRun: bool

class RevokedToken(Token):
    descendants: list[str]

class Rollback(TypedDict):
    forgotten: list[str]
    restored: list[str]
    erased: int
    dryRun: bool
    revision: int

_SessionsSession = TypedDict("_SessionsSession", {"session": str, "turns": int, "firstAt": str, "lastAt": str})

class Sessions(TypedDict):
    sessions: list[_SessionsSession]
    snapshot: Snapshot

class Tokens(TypedDict):
    tokens: list[Token]

class _TracesTrace(TypedDict):
    recordedAt: str
    actor: NotRequired[str]
    id: str
    requestId: NotRequired[str]
    spaces: list[str]
    query: NotRequired[str]

class Traces(TypedDict):
    traces: list[_TracesTrace]
    cursor: NotRequired[str]
    damaged: NotRequired[list[_Damaged]]

class Turns(TypedDict):
    memories: list[Memory]
    tokens: int
    snapshot: Snapshot

class ReviseResult(Written, total=False):
    dryRun: bool

class FindTraceStoreResult(TypedDict):
    recordedAt: str
    actor: NotRequired[str]
    id: str
    requestId: NotRequired[str]
    spaces: list[str]
    query: NotRequired[str]
    damaged: NotRequired[list[_Damaged]]

class StoreEvent(Event):
    position: str

Time = datetime | date | str
"""An aware datetime, a day in the user's zone, or either in ISO 8601."""

Point = int | Time | Snapshot
"""A revision, a recorded time, or the snapshot of an earlier read."""

ChatMessage = Mapping[str, Any]
"""A message of the OpenAI or Anthropic library. Their objects work too."""

class _Labels(TypedDict, total=False):
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    source: Source | None

class _Said(_Labels, total=False):
    speaker: str | None
    role: str | None
    importance: float | None

class JobOptions(TypedDict, total=False):
    actor: str | None
    reason: str | None

class WriteOptions(JobOptions, total=False):
    idempotency_key: str | None
    expected_revision: int | None

class WriteOneOptions(WriteOptions, total=False):
    expected_version: int | None

class AsOfOptions(TypedDict, total=False):
    as_of: Point | None
    time_zone: str | None

class ReadOptions(AsOfOptions, total=False):
    valid_at: Time | None

class FindOptions(ReadOptions, total=False):
    kind: Kind | Sequence[Kind] | None
    session: str | None
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    from_: Time | None
    to: Time | None
    limit: int | None

class SearchOptions(FindOptions, total=False):
    mode: Literal["hybrid", "keyword", "semantic"] | None
    weights: Mapping[str, float] | None
    min_similarity: float | None
    min_relevance: float | None
    rerank: bool | None
    trace: bool | None
    actor: str | None
    request_id: str | None

class PageOptions(TypedDict, total=False):
    limit: int | None
    cursor: str | None

class ScopeOptions(TypedDict, total=False):
    prefix: str | None
    space: str | None

class MemoryFields(_Said, total=False):
    kind: Kind | None
    value: Any
    relation: Relation | None
    confidence: float | None
    pinned: bool | None
    derived_from: Sequence[str] | None
    quote: str | None
    valid_from: Time | None
    valid_to: Time | None
    expires_at: Time | None

class MemoryInput(MemoryFields, total=False):
    text: str | None
    key: str | None
    session: str | None
    supersedes: Sequence[str] | None

class MessageInput(_Said):
    id: NotRequired[str | float | None]
    at: NotRequired[Time | None]
    text: str

Message = MessageInput | ChatMessage
"""A turn of a conversation."""

class ExtractOptions(TypedDict, total=False):
    instructions: str | None
    replaces: Literal["extracted", "any"] | None

class RetentionRule(TypedDict):
    action: Literal["forget", "erase"]
    prefix: NotRequired[str | None]
    kind: NotRequired[Kind | Sequence[Kind] | None]
    older_than_days: NotRequired[float | None]
    unused_for_days: NotRequired[float | None]
    importance_below: NotRequired[float | None]

class EventsOptions(TypedDict, total=False):
    actor: str | None
    type: EventType | Sequence[EventType] | None
    request_id: str | None
    from_: Time | None
    to: Time | None
    prefix: str | None
    after: str | None
    time_zone: str | None

class ExportOptions(ReadOptions, ScopeOptions, total=False):
    gzip: bool | None
    passphrase: str | None
    recipients: Sequence[str] | None
    encrypt: bool | None
    format: Literal["archive", "json", "csv", "avro", "markdown", "openai", "langchain", "llamaindex"] | None
    since: Point | None
    kind: Kind | Sequence[Kind] | None
    session: str | None
    status: Literal["all"] | MemoryStatus | Sequence[MemoryStatus] | None
    vectors: bool | None

class ImportOptions(TypedDict, total=False):
    passphrase: str | None
    identities: Sequence[str] | None
    space: str | None
    name: str | None
    missing: Literal["forget", "keep"] | None
    dry_run: bool | None
    include_withheld: bool | None
    date_order: Literal["dmy", "mdy"] | None
    time_zone: str | None
    encoding: str | None
    max_expanded_mb: float | None

class RememberOptions(MemoryFields, WriteOneOptions, total=False):
    key: str | None
    session: str | None
    supersedes: Sequence[str] | None

class ReviseOptions(_Said, WriteOneOptions, total=False):
    dry_run: bool | None
    text: str | None
    kind: Kind | None
    value: Any
    relation: Relation | None
    confidence: float | None
    pinned: bool | None
    valid_from: Time | None
    valid_to: Time | None
    expires_at: Time | None
    derived_from: Sequence[str] | None

class ForgetOptions(WriteOneOptions, total=False):
    key: str | None
    sources: bool | None
    alone: bool | None
    dry_run: bool | None

_MergeMemory = TypedDict("_MergeMemory", {"id": str, "version": int})

class AddDocumentOptions(_Labels, JobOptions, total=False):
    format: Literal["markdown", "text"] | None

class ListOptions(FindOptions, total=False):
    ended_on: str | None
    status: Literal["all"] | MemoryStatus | Sequence[MemoryStatus] | None
    order: Literal["oldest", "newest"] | None
    cursor: str | None

class HistoryOptions(AsOfOptions, PageOptions, total=False):
    key: str | None
    order: Literal["oldest", "newest"] | None
    before: bool | None

class DiffOptions(PageOptions, total=False):
    time_zone: str | None
    valid_at: Time | None
    status: Literal["all"] | None

_ContextQuoting = TypedDict("_ContextQuoting", {"session": str, "references": NotRequired[list[str]]})

class ContextOptions(SearchOptions, total=False):
    max_tokens: int | None
    max_chars: int | None
    profiles: Literal["first", "all"] | None
    told: str | None
    turn: str | None
    wait_ms: int | None
    quoting: _ContextQuoting | None

class ExtractionOptions(JobOptions, ExtractOptions, total=False):
    session: str | None
    again: bool | None
    dry_run: bool | None
    answers: str | None

class UsageOptions(AsOfOptions, PageOptions, total=False):
    order: Literal["oldest", "newest"] | None

class RollbackOptions(JobOptions, total=False):
    expected_revision: int | None
    time_zone: str | None
    dry_run: bool | None

class ContextStoreOptions(SearchOptions, total=False):
    max_tokens: int | None
    max_chars: int | None
    profiles: Literal["first", "all"] | None
    told: str | None
    turn: str | None
    wait_ms: int | None

class TracesStoreOptions(PageOptions):
    space: str
    memory: NotRequired[str | None]
    request_id: NotRequired[str | None]
    from_: NotRequired[Time | None]
    to: NotRequired[Time | None]
    order: NotRequired[Literal["oldest", "newest"] | None]

class RetainStoreOptions(JobOptions, ScopeOptions, total=False):
    rules: Sequence[RetentionRule] | None
    dry_run: bool | None

class SpacesStoreOptions(PageOptions, ScopeOptions, total=False):
    suffix: str | None
    contains: str | None
    stream: str | None

class CreateTokenStoreOptions(TypedDict, total=False):
    name: str | None
    role: Literal["read", "write", "admin"] | None
    spaces: Sequence[str] | None
    prefixes: Literal["all"] | Sequence[str] | None
    expires: Time | None

class _SpaceOperations:
    @operation(_requests.remember)
    def remember(self, text: str | None = None, **options: Unpack[RememberOptions]) -> Written:
        """Store a memory. It replaces any current memory with the same `key`, and any in `supersedes`."""

    @operation(_requests.remember_many)
    def remember_many(self, memories: Sequence[MemoryInput], **options: Unpack[WriteOptions]) -> WrittenMany:
        """Store several memories atomically."""

    @operation(_requests.revise)
    def revise(self, id: str, **options: Unpack[ReviseOptions]) -> ReviseResult:
        """Correct a memory that was wrong."""

    @operation(_requests.write)
    def forget(self, id: str | None = None, **options: Unpack[ForgetOptions]) -> Forgetting:
        """Stop using a memory, its passage and all that came of it, and keep their history."""

    @operation(_requests.write)
    def reinstate(
        self,
        id: str | None = None,
        *,
        key: str | None = None,
        sources: bool | None = None,
        **options: Unpack[WriteOneOptions]
    ) -> Reinstatement:
        """Undo a forget, with all that it took."""

    @operation(_requests.write)
    def reject(self, id: str | None = None, *, key: str | None = None, **options: Unpack[WriteOneOptions]) -> Rejection:
        """Reject a fact that was wrong, and make what it replaced current again. Its turns keep their words."""

    @operation(_requests.merge)
    def merge(
        self, memories: Sequence[_MergeMemory], keep: str, *, text: str | None = None, **options: Unpack[WriteOptions]
    ) -> Written:
        """Replace several memories with one, atomically."""

    @operation(_requests.write)
    def save_checkpoint(
        self, key: str, value: Any, *, session: str | None = None, **options: Unpack[WriteOneOptions]
    ) -> Written:
        """Save a JSON value under a key, such as an agent's state."""

    @operation(_requests.read_memory)
    def load_checkpoint(self, key: str, **options: Unpack[AsOfOptions]) -> Memory | None:
        """Get the checkpoint under a key, with its value and version."""

    @operation(_requests.job)
    def add_document(self, name: str, text: str, **options: Unpack[AddDocumentOptions]) -> Document:
        """Store a document as chunks. When it is added again, only the changed chunks are written."""

    @operation(_requests.read_memory)
    def get(self, id: str | None = None, *, key: str | None = None, **options: Unpack[ReadOptions]) -> Memory | None:
        """Get a key's current memory, or a memory by id even if it is superseded."""

    @operation(_requests.read)
    def inspect(
        self, ids: str | Sequence[str], *, marks: bool | None = None, **options: Unpack[ReadOptions]
    ) -> Inspection:
        """Get memories by id with their state, such as current, forgotten or erased, and their first event."""

    @operation(_requests.read)
    def list(self, **options: Unpack[ListOptions]) -> Page:
        """List the memories that are current now, or were at another time."""

    @operation(_requests.read)
    def history(self, id: str | None = None, **options: Unpack[HistoryOptions]) -> History:
        """List every change to a memory or a key."""

    @operation(_requests.read)
    def diff(self, from_: Point, to: Point | None = None, **options: Unpack[DiffOptions]) -> Difference:
        """Compare the memories at two revisions or times. Pages start with the newest memory."""

    @operation(_requests.read)
    def activity(self, *, periods: int | None = None, **options: Unpack[AsOfOptions]) -> Activity:
        """Get a histogram of the space's events over time."""

    @operation(_requests.read)
    def snapshot(self, **options: Unpack[AsOfOptions]) -> Snapshot:
        """Get the space's present point, or the one that `as_of` names, so that several reads can share it."""

    @operation(_requests.read)
    def recall(self, query: str, **options: Unpack[SearchOptions]) -> Recollection:
        """Find the memories that best answer a query."""

    @operation(_requests.read)
    def context(self, query: str | None = None, **options: Unpack[ContextOptions]) -> Context:
        """Get the profile, the recent turns and what a query recalls as one text for a prompt."""

    @operation(_requests.read)
    def profile(self, *, max_chars: int | None = None, **options: Unpack[ReadOptions]) -> Profile:
        """Get the space's most important memories as a short text."""

    @operation(_requests.read)
    def related(
        self, entity: str, *, depth: int | None = None, limit: int | None = None, **options: Unpack[ReadOptions]
    ) -> Neighbourhood:
        """Get the relations that connect an entity to others, up to `depth` hops away."""

    @operation(_requests.observe)
    def observe(
        self,
        session: str | None = None,
        messages: Sequence[Message] | None = None,
        *,
        restamped: bool | None = None,
        extract: bool | ExtractOptions | None = None,
        **options: Unpack[WriteOptions]
    ) -> Observation:
        """Store the messages of a chat that its session does not have yet, as turns."""

    @operation(_requests.read)
    def turns(
        self, session: str, *, limit: int | None = None, max_tokens: int | None = None, **options: Unpack[AsOfOptions]
    ) -> Turns:
        """Get a session's last turns, oldest first."""

    @operation(_requests.read)
    def conversation(
        self, session: str, *, limit: int | None = None, cursor: str | None = None, **options: Unpack[AsOfOptions]
    ) -> Conversation:
        """Read a session from its start, forgotten turns included, with the facts that came from each turn."""

    @operation(_requests.read)
    def last_edit(self, session: str, *, except_reason: str | None = None) -> Marked:
        """Find when a session last lost a turn or a passage, or got one back."""

    @operation(_requests.read)
    def sessions(self, *, status: Literal["all"] | None = None, **options: Unpack[AsOfOptions]) -> Sessions:
        """List the sessions, the most recently active first."""

    @operation(_requests.job)
    def extract(self, **options: Unpack[ExtractionOptions]) -> Replay | Extraction:
        """Extract facts from new conversation turns with the language model."""

    @operation(_requests.job)
    def compress(
        self, *, session: str | None = None, keep: int | None = None, **options: Unpack[JobOptions]
    ) -> Compression:
        """Summarise all but the last turns of each session."""

    @operation(_requests.write)
    def mark_used(
        self, ids: str | Sequence[str], *, trace: str | None = None, **options: Unpack[WriteOptions]
    ) -> Marked:
        """Record that the agent used memories, which then rank a little higher."""

    @operation(_requests.read)
    def trace(self, id: str, **options: Unpack[AsOfOptions]) -> Traced:
        """Get the query and the results of a read that was recorded with `trace=True`."""

    @operation(_requests.read)
    def usage(self, id: str, **options: Unpack[UsageOptions]) -> Usage:
        """List when traced reads returned a memory, and when it was marked as used."""

    @operation(_requests.job)
    def verify(self, *, head: str | None = None, **options: Unpack[AsOfOptions]) -> Verification:
        """Check the space's hash chain for damage or tampering."""

    @operation(_requests.write)
    def erase(self, ids: str | Sequence[str] | None = None, **options: Unpack[ForgetOptions]) -> Erasure:
        """Permanently erase memories, their passages and all that came of them."""

    @operation(_requests.write)
    def erase_all(self, *, dry_run: bool | None = None, **options: Unpack[WriteOptions]) -> Erasure:
        """Permanently erase every memory of the space, and its name, but not the spaces under it."""

    @operation(_requests.job)
    def repair(self, *, dry_run: bool | None = None, **options: Unpack[JobOptions]) -> Repair:
        """Make a space usable after encryption keys were lost. Their content is gone until they turn up."""

    @operation(_requests.job)
    def consolidate(self, *, since: Point | None = None, limit: int | None = None) -> Consolidation:
        """Find duplicate or contradictory facts to merge. This changes nothing."""

    @operation(_requests.job)
    def rollback(self, to: Point, **options: Unpack[RollbackOptions]) -> Rollback:
        """Undo the changes made since a revision or time, except erasures."""

class _StoreOperations:
    @operation(_requests.read)
    def recall(self, spaces: Sequence[str], query: str, **options: Unpack[SearchOptions]) -> Recollection:
        """Recall from several spaces, ranked together."""

    @operation(_requests.read)
    def context(
        self, spaces: Sequence[str], query: str | None = None, **options: Unpack[ContextStoreOptions]
    ) -> Context:
        """Get the memories for a prompt from several spaces. The profile and session come from the first."""

    @operation(_requests.job)
    def explain(self, space: str, trace: str, *, id: str | None = None) -> Explanation:
        """Repeat a traced read with its scores, and say why it did not give a memory."""

    @operation(_requests.read)
    def news(self, *, after: str | None = None, space: str | None = None) -> News:
        """Find which spaces have grown or had an erasure since a position, and check their new events."""

    @operation(_requests.job)
    def traces(self, **options: Unpack[TracesStoreOptions]) -> Traces:
        """List the reads of a space that were recorded with `trace=True`."""

    @operation(_requests.job)
    def find_trace(self, id: str) -> FindTraceStoreResult:
        """Find a traced read, and the spaces that hold its trace, by the trace's id alone."""

    @operation(_requests.job)
    def mentions(self, name: str, **options: Unpack[ScopeOptions]) -> Mentions:
        """Find every event that mentions a name, in past versions, reasons and traced queries too."""

    @operation(_requests.job)
    def verify(
        self, *, attestation: str | None = None, public_key: str | None = None, **options: Unpack[ScopeOptions]
    ) -> Verifications:
        """Check each space's hash chain for damage or tampering, optionally against an attestation."""

    @operation(_requests.job)
    def erase_all(self, *, prefix: str, dry_run: bool | None = None, **options: Unpack[JobOptions]) -> PrefixErasure:
        """Permanently erase every memory of a space and of all the spaces under it."""

    @operation(_requests.retain)
    def retain(self, **options: Unpack[RetainStoreOptions]) -> Retention:
        """Apply retention rules: forget or erase the memories that match."""

    @operation(_requests.read)
    def spaces(self, **options: Unpack[SpacesStoreOptions]) -> Spaces:
        """List the spaces."""

    @operation(_requests.read)
    def status(self, *, prefix: str | None = None, space: str | None = None, **options: Unpack[PageOptions]) -> Status:
        """Get each space's revision, and how much is waiting to be indexed or read for facts."""

    @operation(_requests.job)
    def catch_up(self, **options: Unpack[ScopeOptions]) -> Status:
        """Index and embed everything that is waiting, and return when that is done."""

    @operation(_requests.job)
    def rebuild(self, **options: Unpack[ScopeOptions]) -> Status:
        """Rebuild the read models (the memories and the search index) from the log."""

    @operation(_requests.create_token)
    def create_token(self, **options: Unpack[CreateTokenStoreOptions]) -> CreatedToken:
        """Create a token, within the caller's own spaces and lifetime. Its secret cannot be read again."""

    @operation(_requests.read)
    def list_tokens(self) -> Tokens:
        """List the tokens that reach no further than the caller's own spaces, without their secrets."""

    @operation(_requests.read)
    def revoke_token(self, name: str) -> RevokedToken:
        """Revoke a token, and with it the tokens that it created."""

    @operation(_requests.whoami)
    def whoami(self) -> Grant:
        """Get the name, role, spaces and expiry of this client's token."""
