from collections.abc import AsyncGenerator, Generator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from typing_extensions import Unpack

from . import _calls, _feed, _messages, _options, results
from ._calls import Call, job, read, record, records, write
from ._connection import AsyncConnection, Connection
from ._errors import AnnalistError
from ._operation import Awaiting, Blocking, operation
from .inputs import ChatMessage, ExtractOptions, MemoryInput, MessageInput, Point


class _Operations:
    def __init__(self, connection: Connection | AsyncConnection, name: str) -> None:
        # The server judges any name that a URL can carry to it.
        if not isinstance(name, str) or name in ("", ".", ".."):
            raise AnnalistError("invalid", 'space: must be a colon path such as "acme:user:ana"')
        self.name = name
        self._connection: Any = connection
        self._path = f"/v1/spaces/{_calls.escape('space', name)}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"

    @operation
    def remember(self, text: str | None = None, **fields: Unpack[_options.Remember]) -> Call[results.Written]:
        """Stores a memory, durably. On a used key, or with `supersedes`, it ends the memory it replaces."""
        memory, options = _split(fields)
        return write(f"{self._path}/remember", {**options, "memory": record({"text": text, **memory})})

    @operation
    def remember_many(
        self, memories: Sequence[MemoryInput], **options: Unpack[_options.Write]
    ) -> Call[results.WrittenMany]:
        """Stores several memories, in order, all or none."""
        return write(f"{self._path}/remember-many", {**options, "memories": records("memories", memories)})

    @operation
    def observe(
        self,
        session: str | None = None,
        messages: Sequence[MessageInput | ChatMessage] | None = None,
        *,
        extract: bool | ExtractOptions | None = None,
        **options: Unpack[_options.Observe],
    ) -> Call[results.Observation]:
        """Stores the messages that the session lacks, all or none. With `extract`, it then draws facts from them."""
        fields = {**options, "session": session, "messages": _messages.encode(messages), "extract": extract}
        call = write(f"{self._path}/observe", fields)
        return replace(call, patience=float("inf")) if extract else call

    @operation
    def revise(self, id: str, **fields: Unpack[_options.Revise]) -> Call[results.Written]:
        """Corrects a memory that was wrong. Each field given replaces the old one whole, and None removes it."""
        patch, options = _split(fields)
        return write(f"{self._path}/revise", {**options, "id": id, "patch": record(patch, nullable=patch)})

    @operation
    def forget(self, id: str, **options: Unpack[_options.Remove]) -> Call[results.Written]:
        """Stops using a memory. It stays in the history, and `reinstate` undoes this."""
        return write(f"{self._path}/forget", {**options, "id": id})

    @operation
    def reinstate(self, id: str, **options: Unpack[_options.Remove]) -> Call[results.Written]:
        """Brings a forgotten memory back, for whatever interval later writes have left it."""
        return write(f"{self._path}/reinstate", {**options, "id": id})

    @operation
    def erase(self, ids: str | Sequence[str], **options: Unpack[_options.Erase]) -> Call[results.Erasure]:
        """Destroys memories and all that was derived from them, in the past too. This cannot be undone."""
        return write(f"{self._path}/erase", {**options, "ids": [ids] if isinstance(ids, str) else ids})

    @operation
    def erase_all(self, **options: Unpack[_options.EraseAll]) -> Call[results.Erasure]:
        """Erases every memory of this space, and of no space under it."""
        return write(f"{self._path}/erase-all", options)

    @operation
    def mark_used(
        self, ids: str | Sequence[str], *, trace: str | None = None, **options: Unpack[_options.Write]
    ) -> Call[results.Marked]:
        """Records that the agent relied on some memories. They rank a little higher from then on."""
        fields = {**options, "ids": [ids] if isinstance(ids, str) else ids, "trace": trace}
        return write(f"{self._path}/mark-used", fields)

    @operation
    def get(
        self, id: str | None = None, *, key: str | None = None, **options: Unpack[_options.Read]
    ) -> Call[results.Memory | None]:
        """The memory that holds a key, or the one with an id, which may be superseded."""
        return read(f"{self._path}/get", {**options, "id": id, "key": key}, pick="memory")

    @operation
    def inspect(self, ids: str | Sequence[str], **options: Unpack[_options.Read]) -> Call[results.Inspection]:
        """Memories by id, forgotten and expired ones too, each with its state and the event that remembered it."""
        return read(f"{self._path}/inspect", {**options, "ids": [ids] if isinstance(ids, str) else ids})

    @operation
    def list(
        self,
        *,
        order: Literal["oldest", "newest"] | None = None,
        status: _options.Statuses | None = None,
        cursor: str | None = None,
        **options: Unpack[_options.Find],
    ) -> Call[results.Page]:
        """A page of the memories that hold at a moment, oldest first unless `order` says otherwise."""
        return read(f"{self._path}/list", {**options, "order": order, "status": status, "cursor": cursor})

    @operation
    def history(
        self, id: str | None = None, *, key: str | None = None, **options: Unpack[_options.History]
    ) -> Call[results.History]:
        """Every change to a memory or a key, oldest first, with who made it and why."""
        return read(f"{self._path}/history", {**options, "id": id, "key": key})

    @operation
    def diff(self, from_: Point, to: Point | None = None, **options: Unpack[_options.Diff]) -> Call[results.Difference]:
        """How the memories at one point differ from those at another, which defaults to now."""
        return read(f"{self._path}/diff", {**options, "from_": from_, "to": to})

    @operation
    def activity(self, *, periods: int | None = None, **when: Unpack[_options.AsOf]) -> Call[results.Activity]:
        """How many events were recorded in each of some equal periods, from the first event to the last."""
        return read(f"{self._path}/activity", {**when, "periods": periods})

    @operation
    def recall(self, query: str, **options: Unpack[_options.Search]) -> Call[results.Recollection]:
        """The memories that best answer a query, by keywords and by meaning."""
        return read(f"{self._path}/recall", {**options, "query": query})

    @operation
    def context(
        self, query: str, *, max_tokens: int | None = None, **options: Unpack[_options.Search]
    ) -> Call[results.Context]:
        """The profile, a session's summary and last turns, and what a query recalls, within a token budget."""
        return read(f"{self._path}/context", {**options, "query": query, "max_tokens": max_tokens})

    @operation
    def profile(self, *, max_chars: int | None = None, **options: Unpack[_options.Read]) -> Call[results.Profile]:
        """The current picture of the space: pinned memories, procedures, keyed facts, then the rest."""
        return read(f"{self._path}/profile", {**options, "max_chars": max_chars})

    @operation
    def related(
        self, entity: str, *, depth: int | None = None, limit: int | None = None, **options: Unpack[_options.Read]
    ) -> Call[results.Neighbourhood]:
        """Walks the relations around an entity, in both directions, up to `depth` steps."""
        return read(f"{self._path}/related", {**options, "entity": entity, "depth": depth, "limit": limit})

    @operation
    def trace(self, id: str, **when: Unpack[_options.AsOf]) -> Call[results.Traced]:
        """What a read with `trace=True` was asked, what it returned from this space, and which of that was used."""
        return read(f"{self._path}/trace", {**when, "id": id})

    @operation
    def usage(self, id: str, **options: Unpack[_options.Timeline]) -> Call[results.Usage]:
        """Each time that a memory was returned by a traced read, and each time that it was marked as used."""
        return read(f"{self._path}/usage", {**options, "id": id})

    @operation
    def turns(
        self, session: str, *, limit: int | None = None, max_tokens: int | None = None, **when: Unpack[_options.AsOf]
    ) -> Call[results.Turns]:
        """A session's last turns, oldest first: up to `limit` of them, and no more than fit `max_tokens`."""
        fields = {**when, "session": session, "limit": limit, "max_tokens": max_tokens}
        return read(f"{self._path}/turns", fields)

    @operation
    def conversation(self, session: str, **options: Unpack[_options.PagedAsOf]) -> Call[results.Conversation]:
        """A page of a session's turns from its start, forgotten ones too, each with the facts that came from it."""
        return read(f"{self._path}/conversation", {**options, "session": session})

    @operation
    def sessions(
        self, *, status: Literal["all"] | None = None, **when: Unpack[_options.AsOf]
    ) -> Call[results.Sessions]:
        """The sessions that have turns, the most recently active first."""
        return read(f"{self._path}/sessions", {**when, "status": status})

    @operation
    def save_checkpoint(
        self, key: str, value: Any, *, session: str | None = None, **options: Unpack[_options.WriteOne]
    ) -> Call[results.Written]:
        """Saves an exact value under a key. `expected_version=0` means that there is none yet."""
        return write(f"{self._path}/save-checkpoint", {**options, "key": key, "value": value, "session": session})

    @operation
    def load_checkpoint(self, key: str, **when: Unpack[_options.AsOf]) -> Call[results.Memory | None]:
        """The checkpoint under a key, with its `value` and `version`."""
        return read(f"{self._path}/load-checkpoint", {**when, "key": key}, pick="memory")

    @operation
    def add_document(self, name: str, text: str, **options: Unpack[_options.AddDocument]) -> Call[results.Document]:
        """Stores a document as chunks that follow its headings. Under a used name, it writes only what changed."""
        return job(f"{self._path}/add-document", {**options, "name": name, "text": text})

    @operation
    def extract(self, *, session: str | None = None, **options: Unpack[_options.Extract]) -> Call[results.Extraction]:
        """Has the server's language model draw facts from the turns that it has not read yet."""
        return job(f"{self._path}/extract", {**options, "session": session})

    @operation
    def compress(
        self, *, session: str | None = None, keep: int | None = None, **options: Unpack[_options.Job]
    ) -> Call[results.Compression]:
        """Summarises all but the last `keep` turns of each session. The turns stay."""
        return job(f"{self._path}/compress", {**options, "session": session, "keep": keep})

    @operation
    def consolidate(self, *, since: Point | None = None, limit: int | None = None) -> Call[results.Consolidation]:
        """Finds facts that seem to repeat or contradict one another. It changes nothing: `merge` applies a proposal."""
        return job(f"{self._path}/consolidate", {"since": since, "limit": limit})

    @operation
    def merge(
        self,
        memories: Sequence[_options.Versioned],
        keep: str,
        *,
        text: str | None = None,
        **options: Unpack[_options.Write],
    ) -> Call[results.Written]:
        """Replaces memories with one that says what `keep` does, or `text`. It is a conflict if any has changed."""
        versions = [{"id": it.get("id"), "version": it.get("version")} for it in records("memories", memories)]
        return write(f"{self._path}/merge", {**options, "memories": versions, "keep": keep, "text": text})

    @operation
    def rollback(
        self,
        to: Point,
        *,
        dry_run: bool | None = None,
        expected_revision: int | None = None,
        **options: Unpack[_options.Rollback],
    ) -> Call[results.Rollback]:
        """Makes the present equal to an earlier point, by appending events that undo the later ones."""
        fields = {**options, "to": to, "dry_run": dry_run, "expected_revision": expected_revision}
        return job(f"{self._path}/rollback", fields)

    @operation
    def verify(self, *, head: str | None = None, **when: Unpack[_options.AsOf]) -> Call[results.Verification]:
        """Checks every event against the hash chain. Damage is reported in the result, not raised."""
        return job(f"{self._path}/verify", {**when, "head": head})

    @operation
    def repair(self, **options: Unpack[_options.PreviewedJob]) -> Call[results.Repair]:
        """Gives up the content whose keys are missing, until they turn up, so that the rest of the space works."""
        return job(f"{self._path}/repair", options)

    def _cursor(self, after: int, follow: bool, when: _options.AsOf) -> _feed.Cursor[results.Event]:
        query = _calls.query({**when, "after": after, "follow": bool(follow)}, self.name)
        return _feed.Cursor(self._connection, f"{self._path}/events", query)


class Space(Blocking, _Operations):
    """One owner's memories: one stream of events, one hash chain, one order. `Client.space` makes one."""

    def events(
        self, *, after: int = 0, follow: bool = False, **when: Unpack[_options.AsOf]
    ) -> Generator[results.Event]:
        """The events after a revision, in order. With `follow` it waits for more, and reconnects for ever."""
        return _feed.events(self._connection, self._cursor(after, follow, when))


class AsyncSpace(Awaiting, _Operations):
    """A `Space` whose operations are awaited. `AsyncClient.space` makes one."""

    def events(
        self, *, after: int = 0, follow: bool = False, **when: Unpack[_options.AsOf]
    ) -> AsyncGenerator[results.Event]:
        """As `Space.events`, for `async for`."""
        return _feed.async_events(self._connection, self._cursor(after, follow, when))


def _split(fields: Mapping[str, object]) -> tuple[dict[str, object], dict[str, object]]:
    """Tells a memory's own fields from the options of the write."""
    options = {name: fields[name] for name in fields.keys() & _options.WriteOne.__optional_keys__}
    return {name: value for name, value in fields.items() if name not in options}, options
