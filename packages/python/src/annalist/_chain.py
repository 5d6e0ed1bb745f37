"""One space's hash chain, as docs/contributing/format.md defines it."""

import hashlib
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import rfc8785

from ._errors import ErrorCode
from ._names import Space
from .results import Verification

_ORIGIN = "0" * 64

_EVERY_EVENT = {
    **dict.fromkeys(["format", "revision", "commit"], (int,)),
    **dict.fromkeys(["space", "recordedAt", "type", "id", "digest", "previous", "hash"], (str,)),
    "payload": (dict, type(None)),
}
_FURTHER: dict[str, dict[str, tuple[type, ...]]] = {
    **{name: {"standings": (list,)} for name in ["remembered", "revised", "forgotten", "reinstated"]},
    **{name: {"ids": (list,)} for name in ["erased", "lost", "recalled", "used"]},
    "confirmed": {"version": (int,)},
    "cleared": {"count": (int,)},
}


class Flaw(Exception):
    """What is wrong with the line in hand."""

    code: ErrorCode = "corrupt"


class UnknownEvent(Flaw):
    """An event that is whole, and that only a later release understands."""

    code = "invalid"


def require(record: Any, shape: Mapping[str, tuple[type, ...]], *, only: bool = False) -> None:
    """Checks that a record has these fields, of these types, and with `only` no others."""
    if not isinstance(record, dict):
        raise Flaw("must be a JSON object")
    if only and (unknown := record.keys() - shape.keys()):
        raise Flaw(f"unknown name {min(unknown)!r}")
    for name, types in shape.items():
        value = record.get(name, ...)
        # To JSON, 1.0 is 1.
        found = int if isinstance(value, float) and value.is_integer() else type(value)
        if found not in types:
            raise Flaw(f"{name}: is missing, or of the wrong type")


class Chain:
    """Takes the events that follow a base, and raises at the first that does not belong."""

    def __init__(self, space: Space, revision: int, hash: str, attested: tuple[int, str] | None = None) -> None:
        if revision == 0 and hash != _ORIGIN:
            raise Flaw(f"{space} does not start at the origin")
        self._attested_revision, self._attested_hash = attested or (revision, hash)
        if self._attested_revision <= revision and self._attested_hash != hash:
            raise Flaw(f"{space} starts after event {revision}, and not from the event that was attested")
        self._space = space
        self._last: dict[str, Any] = {"revision": revision, "commit": revision, "hash": hash}
        self._withheld: set[str] = set()

    @property
    def revision(self) -> int:
        return int(self._last["revision"])

    @property
    def has_ended(self) -> bool:
        """Whether the last event erased the space for good, name and all."""
        return self._last.get("type") == "cleared" and self._last["format"] > 1

    def add(self, event: Any) -> None:
        require(event, _EVERY_EVENT)
        if cause := self._cause_against(event):
            raise self.flaw(cause)
        if event["format"] not in (1, 2) or event["type"] not in _FURTHER:
            cause = "has a format or type that this release does not know; upgrade Annalist"
            raise UnknownEvent(f"{self._space}: event {self.revision + 1} {cause}")
        require(event, _FURTHER[event["type"]])
        if event["payload"] is None and event["type"] not in ("recalled", "used", "lost"):
            self._withheld.add(event["id"])
        if event["type"] in ("erased", "lost"):
            self._withheld.difference_update(map(str, event["ids"]))
        if event["type"] == "cleared":
            self._withheld.clear()
        self._last = event

    def end(self, hash: str) -> Verification:
        if self._last["commit"] > self.revision:
            raise self.flaw("is missing")
        if self._last["hash"] != hash:
            raise Flaw(f"{self._space} does not end at the head that its section announced")
        if self.revision < self._attested_revision:
            raise self.flaw(f"is missing, though event {self._attested_revision} was attested: the log was shortened")
        withheld = len(self._withheld)
        return {"space": self._space.name, "ok": True, "revision": self.revision, "head": hash, "withheld": withheld}

    def flaw(self, cause: str) -> Flaw:
        """A flaw of the event that is due next."""
        return Flaw(f"{self._space}: event {self.revision + 1} {cause}")

    def _cause_against(self, event: dict[str, Any]) -> str | None:
        last = self._last
        if event["revision"] != self.revision + 1:
            return f"is missing or out of order: event {event['revision']} is in its place"
        if _hash(_stored_form(event)) != event["hash"]:
            return "was changed: it does not match its hash"
        if event["previous"] != last["hash"]:
            return "does not follow from the event before it: one of the two was replaced"
        if event["revision"] == self._attested_revision and event["hash"] != self._attested_hash:
            return "is not the one that was attested: the log was rewritten here or earlier"
        if not self._space.owns(event):
            return "belongs to another space"
        if not self._space.agrees_with(event):
            return "was changed: it shows other names than its hash covers"
        if _moment(event["recordedAt"]) < _moment(last.get("recordedAt", event["recordedAt"])):
            return "goes back in time"
        continues = last["commit"] > last["revision"]
        if event["commit"] < event["revision"] or (
            continues and (event["commit"], event["recordedAt"]) != (last["commit"], last["recordedAt"])
        ):
            return "breaks its commit"
        if event["payload"] is not None and _hash(event["payload"]) != event["digest"]:
            return "was changed: its content does not match its digest"
        return None


def _stored_form(event: dict[str, Any]) -> dict[str, Any]:
    """What an event's hash covers."""
    shown = {"hash", "payload", "stream", *(("actor", "session") if "names" in event else ())}
    return {**{name: event[name] for name in event.keys() - shown}, "space": event.get("stream", event["space"])}


def _hash(data: Any) -> str:
    try:
        return hashlib.sha256(rfc8785.dumps(data)).hexdigest()
    except (rfc8785.CanonicalizationError, UnicodeError) as cause:
        raise Flaw("holds a lone surrogate or a number that is not finite, which no event may") from cause


def _moment(text: str) -> float:
    try:
        # Python 3.10 does not read the Z.
        moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise Flaw("recordedAt: must be a time with its zone")
    return moment.timestamp()
