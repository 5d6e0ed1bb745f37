"""JSON as JavaScript has it, where every number is a double."""

import json
import math
from collections.abc import Mapping

from ._errors import AnnalistError

_MAX_SAFE_INTEGER = 2**53 - 1
# Deeper than the server allows. It ends the walk of a circular value.
_MAX_DEPTH = 64


def _integer(digits: str) -> int | float:
    number = float(digits)
    return int(number) if abs(number) <= _MAX_SAFE_INTEGER else number


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("has a name twice in one object")
    return fields


decode = json.JSONDecoder(parse_int=_integer, object_pairs_hook=_unique).decode


def encode(data: object) -> bytes:
    """Refuses, by name, whatever would not come back as it went."""
    # A lone surrogate goes as its JSON escape, for the server to name the field.
    return json.dumps(_plain(data), ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def _plain(data: object, *path: str) -> object:
    if len(path) > _MAX_DEPTH:
        raise AnnalistError("too_large", f"{'.'.join(path[:2])}: is circular, or nested too deeply")
    match data:
        case float() if not math.isfinite(data):
            flaw = f"must be a finite number, not {data}"
        case int() if abs(data) > _MAX_SAFE_INTEGER:
            flaw = "is an integer of 2**53 or more, which could be rounded; give it as text"
        case None | str() | int() | float():
            return data
        case list() | tuple():
            return [_plain(item, *path, str(index)) for index, item in enumerate(data)]
        case Mapping() if all(isinstance(key, str) for key in data):
            return {key: _plain(item, *path, key) for key, item in data.items()}
        case Mapping():
            flaw = "has a key that is not text"
        case _:
            flaw = f"must be JSON (text, a number, a boolean, None, a list or a dict), not {type(data).__name__}"
    raise AnnalistError("invalid", f"{'.'.join(path)}: {flaw}")
