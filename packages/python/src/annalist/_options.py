"""The keyword arguments of each operation."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from typing_extensions import TypedDict

from .inputs import ExtractOptions, Point, Time, _Described, _Labels, _Revisable
from .results import EventType, Kind

_Status = Literal["active", "superseded", "forgotten"]
Statuses = _Status | Sequence[_Status] | Literal["all"]


class Job(TypedDict, total=False):
    actor: str | None
    reason: str | None


class Write(Job, total=False):
    idempotency_key: str | None
    expected_revision: int | None


class WriteOne(Write, total=False):
    expected_version: int | None


class Observe(Write, total=False):
    restamped: bool | None


class Remove(WriteOne, total=False):
    sources: bool | None


class Preview(TypedDict, total=False):
    dry_run: bool | None


class Erase(Remove, Preview):
    pass


class EraseAll(Write, Preview):
    pass


class PreviewedJob(Job, Preview):
    pass


class Rollback(Job, total=False):
    time_zone: str | None


class Extract(Job, ExtractOptions):
    pass


class Remember(_Described, WriteOne):
    pass


class Revise(_Revisable, WriteOne, total=False):
    text: str


class AddDocument(_Labels, Job, total=False):
    format: Literal["markdown", "text"] | None


class Versioned(TypedDict):
    id: str
    version: int


class AsOf(TypedDict, total=False):
    as_of: Point | None
    time_zone: str | None


class Read(AsOf, total=False):
    valid_at: Time | None


class Find(Read, total=False):
    kind: Kind | Sequence[Kind] | None
    session: str | None
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    from_: Time | None
    to: Time | None
    limit: int | None


class Search(Find, total=False):
    mode: Literal["hybrid", "keyword", "semantic"] | None
    weights: Mapping[str, float] | None
    min_similarity: float | None
    min_relevance: float | None
    rerank: bool | None
    trace: bool | None
    request_id: str | None
    actor: str | None


class Scope(TypedDict, total=False):
    prefix: str | None
    space: str | None


class Retain(Scope, PreviewedJob):
    pass


class Verify(Scope, total=False):
    attestation: str | None
    public_key: str | None


class _EventFilter(TypedDict, total=False):
    request_id: str | None
    from_: Time | None
    to: Time | None


class Events(_EventFilter, total=False):
    time_zone: str | None
    prefix: str | None
    after: str | None
    actor: str | None
    type: EventType | Sequence[EventType] | None


class Export(Read, total=False):
    space: str | None
    prefix: str | None
    status: Statuses | None
    format: Literal["archive", "json", "csv", "avro", "markdown", "openai", "langchain", "llamaindex"] | None
    since: Point | None
    kind: Kind | Sequence[Kind] | None
    session: str | None
    vectors: bool | None
    gzip: bool | None
    passphrase: str | None
    recipients: Sequence[str] | None
    encrypt: bool | None


class Import(TypedDict, total=False):
    space: str | None
    dry_run: bool | None
    include_withheld: bool | None
    date_order: Literal["dmy", "mdy"] | None
    time_zone: str | None
    encoding: str | None
    max_expanded_mb: float | None
    passphrase: str | None
    identities: Sequence[str] | None


class Paging(TypedDict, total=False):
    limit: int | None
    cursor: str | None


class PagedScope(Scope, Paging):
    pass


class PagedAsOf(AsOf, Paging):
    pass


class Timeline(PagedAsOf, total=False):
    order: Literal["oldest", "newest"] | None


class History(Timeline, total=False):
    before: bool | None


class Diff(Paging, total=False):
    time_zone: str | None
    valid_at: Time | None
    status: Literal["all"] | None


class Spaces(PagedScope, total=False):
    suffix: str | None
    contains: str | None


class Traces(_EventFilter, Paging, total=False):
    memory: str | None
    order: Literal["oldest", "newest"] | None
