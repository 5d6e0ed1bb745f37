"""The records that operations take. Like keyword arguments, their fields are in snake_case and None means absent."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, Literal

from typing_extensions import Required, TypedDict

from .results import Kind, Relation, Snapshot, Source

Time = datetime | date | str
"""An aware datetime, a date, which means that day in the user's zone, or either in ISO 8601."""

Point = int | Time | Snapshot
"""A point in recorded time: a revision, a time, or the snapshot of an earlier read."""


class _Labels(TypedDict, total=False):
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    source: Source | None


class _Said(_Labels, total=False):
    speaker: str | None
    role: str | None
    importance: float | None


class _Revisable(_Said, total=False):
    kind: Kind | None
    value: Any
    relation: Relation | None
    confidence: float | None
    pinned: bool | None
    derived_from: Sequence[str] | None
    valid_from: Time | None
    valid_to: Time | None
    expires_at: Time | None


class _Described(_Revisable, total=False):
    key: str | None
    session: str | None
    supersedes: Sequence[str] | None


class MemoryInput(_Described, total=False):
    """A memory as `remember_many` takes it. It needs a text, a value or a relation."""

    text: str | None


class MessageInput(_Said, total=False):
    """A turn of a conversation."""

    text: Required[str]
    id: str | None
    at: Time | None


ChatMessage = Mapping[str, Any]
"""A message of the OpenAI or Anthropic library, as a dict. The objects that those libraries return are taken too."""


class ExtractOptions(TypedDict, total=False):
    instructions: str | None


class RetentionRule(TypedDict, total=False):
    """An action, and one or more conditions that must all hold."""

    action: Required[Literal["forget", "erase"]]
    prefix: str | None
    kind: Kind | Sequence[Kind] | None
    older_than_days: float | None
    unused_for_days: float | None
    importance_below: float | None
