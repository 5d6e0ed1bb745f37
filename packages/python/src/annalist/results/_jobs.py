"""The results of sessions, documents and jobs."""

from typing import Literal

from typing_extensions import NotRequired, TypedDict

from ._memories import Memory, WrittenMany, _Lack, _Memories, _Read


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
