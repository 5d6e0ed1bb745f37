"""Turns a method's arguments into a description of its request. Nothing here does I/O."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any
from urllib.parse import quote

from ._errors import AnnalistError


@dataclass(frozen=True)
class Call:
    """A request. Sending it again sends the same bytes, idempotency key included."""

    method: str
    path: str
    body: Any = None
    query: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    once: bool = False
    patience: float = 0
    """The seconds of silence that it allows beyond the client's timeout."""
    pick: str | None = None
    """The field of the answer that is the result, if not all of it is."""


def export(options: Mapping[str, Any]) -> Call:
    return Call("GET", "/v1/export", None, *_query_and_secrets(options), once=True)


def upload(body: object, options: Mapping[str, Any]) -> Call:
    query, secrets = _query_and_secrets(options)
    headers = {**secrets, "content-type": "application/octet-stream"}
    return Call("POST", "/v1/import", body, query, headers, once=True, patience=float("inf"))


def record(fields: Mapping[str, object], nullable: Collection[str] = ("value",)) -> dict[str, Any]:
    """Gives fields their names on the wire. It goes one level deep, so the keys of a value or of metadata stay."""
    return {
        re.sub("_(.?)", lambda match: match[1].upper(), str(name)): _time(name, value)
        for name, value in fields.items()
        if value is not None or name in nullable
    }


def records(name: str, items: object) -> list[dict[str, Any]]:
    if not isinstance(items, list | tuple) or not all(isinstance(item, Mapping) for item in items):
        raise AnnalistError("invalid", f"{name}: must be a list of dicts")
    return [record(item) for item in items]


def query(options: Mapping[str, object], space: str | None) -> dict[str, Any]:
    """Options as a URL has them. Of a snapshot, only the space's revision bears on which events there are."""
    fields = record(options)
    for name, value in fields.items():
        match value:
            case {"spaces": [*heads]}:
                fields[name] = next((head["revision"] for head in heads if head["space"] == space), None)
                if fields[name] is None:
                    raise AnnalistError("invalid", f"{name}: this snapshot does not cover {space or 'every space'}")
            case {"revision": revision}:
                fields[name] = revision
            case [] if name in ("kind", "status", "type"):
                # A URL would drop it, and so match everything.
                raise AnnalistError("invalid", f"{name}: must name at least one {name}")
    return fields


def escape(name: str, text: str) -> str:
    try:
        return quote(text, safe="")
    except UnicodeError:
        raise AnnalistError("invalid", f"{name}: holds half of a surrogate pair, so it is not valid Unicode") from None


def _query_and_secrets(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Secrets travel in headers, since URLs end up in logs."""
    fields, headers = query(options, options.get("space")), {}
    for name in "passphrase", "identities":
        secret = fields.pop(name, [])
        parts = secret if isinstance(secret, list | tuple) else [secret]
        if not all(isinstance(part, str) for part in parts):
            raise AnnalistError("invalid", f"{name}: must be text")
        # An empty passphrase is sent, to be refused: leaving it out would export in the clear.
        if parts:
            headers[f"annalist-{name}"] = escape(name, ",".join(parts))
    return fields, headers


def _time(name: str, value: object) -> object:
    if not isinstance(value, date) or name == "value":
        return value
    if isinstance(value, datetime) and value.utcoffset() is None:
        raise AnnalistError("invalid", f"{name}: is a naive datetime; give it a zone, such as tzinfo=timezone.utc")
    return value.isoformat()
