"""How an item is kept as a memory. packages/integrations/src/langgraph/items.ts reads and writes the same shape."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import rfc8785
from langgraph.store.base import Item, PutOp, get_text_at_path

from .._errors import AnnalistError
from .._integration import limits
from .._integration.text import NO_TEXT, digest, text_of
from .._json import decode, encode
from ..results import Memory

# Control characters, and halves of surrogate pairs.
_NOT_IN_A_NAME = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def slot_of(namespace: tuple[str, ...], key: str) -> str:
    """The key of an item's memory: readable if that is a valid name that no other item could have, else a hash."""
    if not isinstance(key, str):
        raise AnnalistError("invalid", f"key: must be text, not {type(key).__name__}")
    readable = f"langgraph:{'.'.join(namespace)}:{key}"
    valid = len(readable) <= limits.NAME_LENGTH and not _NOT_IN_A_NAME.search(readable)
    # Only in Python does LangGraph allow ":" in a label.
    ambiguous = any(":" in label for label in namespace)
    return readable if valid and not ambiguous else f"langgraph#{digest(namespace, key)}"


def under(prefix: tuple[str, ...]) -> dict[str, str]:
    """The metadata that all the items under a prefix have."""
    return {"store": "langgraph", **{f"label{depth}": label for depth, label in enumerate(prefix)}}


def content_of(put: PutOp) -> dict[str, Any] | None:
    """The fields of an item's memory, or None for a deletion. With nothing to index, recall leaves the memory out."""
    if put.ttl is not None:
        raise NotImplementedError("TTL is not supported by AnnalistStore; use a retention rule, or set ttl=None")
    if put.value is None:
        return None
    value = decode(encode({"value": put.value}).decode())["value"]
    if not isinstance(value, dict):
        raise AnnalistError("invalid", "value: must be a dict")
    paths = ["$"] if put.index is None else put.index or []
    lines = (line for path in paths for line in (_lines(value) if path == "$" else get_text_at_path(value, path)))
    text = text_of("\n".join(lines))
    metadata = {**under(put.namespace), "namespace": put.namespace, "key": put.key}
    return {"kind": "knowledge" if text else "state", "text": text or NO_TEXT, "value": value, "metadata": metadata}


def _lines(value: Any, lead: str = "") -> Iterator[str]:
    """A value in words, without the quotes and escapes of JSON."""
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _lines(inner, f"{field}: ")
    elif isinstance(value, list):
        for inner in value:
            yield from _lines(inner, lead)
    elif value is not None:
        yield lead + (value if isinstance(value, str) else rfc8785.dumps(value).decode())


def item_of(memory: Memory) -> Item | None:
    """The item that a memory holds, if it is one."""
    match memory.get("metadata"), memory.get("value"):
        case {"namespace": [*labels], "key": str(key)}, dict(value):
            created, updated = map(datetime.fromisoformat, (memory["validFrom"], memory["recordedAt"]))
            return Item(namespace=tuple(labels), key=key, value=value, created_at=created, updated_at=updated)
    return None
