"""Makes the request of an operation from its path and its arguments. Each generated method names one of these."""

import uuid
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from . import _messages
from ._calls import Call, record, records
from ._json import encode

Fields = dict[str, Any]

_WRITE_OPTIONS = {"actor", "reason", "idempotency_key", "expected_revision", "expected_version"}


def read(path: str, fields: Fields) -> Call:
    # A traced read writes and has no idempotency key, so a retry could record it twice.
    return Call("POST", path, encode(record(fields)), once=fields.get("trace") is True)


def write(path: str, fields: Fields) -> Call:
    return Call("POST", path, encode({"idempotencyKey": str(uuid.uuid4()), **record(fields)}))


def job(path: str, fields: Fields) -> Call:
    """A job takes as long as its work is large, so it is neither timed out nor started twice."""
    return Call("POST", path, encode(record(fields)), once=True, patience=float("inf"))


def read_memory(path: str, fields: Fields) -> Call:
    return replace(read(path, fields), pick="memory")


def remember(path: str, fields: Fields) -> Call:
    memory, options = _split(fields, _WRITE_OPTIONS)
    return write(path, {**options, "memory": record(memory)})


def remember_many(path: str, fields: Fields) -> Call:
    return write(path, {**fields, "memories": records("memories", fields["memories"])})


def observe(path: str, fields: Fields) -> Call:
    if isinstance(extract := fields.get("extract"), Mapping):
        fields = {**fields, "extract": record(extract)}
    call = write(path, {**fields, "messages": _messages.encode(fields.get("messages"))})
    return replace(call, patience=float("inf")) if extract else call


def revise(path: str, fields: Fields) -> Call:
    patch, options = _split(fields, {"id", "dry_run", *_WRITE_OPTIONS})
    return write(path, {**options, "patch": record(patch, nullable=patch)})


def merge(path: str, fields: Fields) -> Call:
    versions = [{"id": it.get("id"), "version": it.get("version")} for it in records("memories", fields["memories"])]
    return write(path, {**fields, "memories": versions})


def retain(path: str, fields: Fields) -> Call:
    rules = fields.get("rules")
    return job(path, {**fields, "rules": None if rules is None else records("rules", rules)})


def create_token(path: str, fields: Fields) -> Call:
    # It has no idempotency key, so a retry could create two.
    return replace(read(path, fields), once=True)


def whoami(path: str, _: Fields) -> Call:
    return Call("GET", path)


def _split(fields: Fields, options: set[str]) -> tuple[Fields, Fields]:
    """Tells a memory's own fields from the options of the write."""
    own = {name: value for name, value in fields.items() if name not in options}
    return own, {name: fields[name] for name in fields.keys() & options}
