"""Text in the forms that the server accepts."""

import hashlib

from .._json import encode
from . import limits

NO_TEXT = "(no text)"
"""Stands for something that holds no words, since a memory must have some."""


def digest(*parts: object) -> str:
    """Of text, integers and lists of them, it is the digest that the TypeScript integrations make."""
    return hashlib.sha256(encode(parts)).hexdigest()


def is_blank(text: str) -> bool:
    return not text.replace("\ufeff", "").strip()


def well_formed(text: str) -> str:
    """Replaces each lone half of a surrogate pair, which the server would refuse, with U+FFFD."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def text_of(words: str) -> str | None:
    """As much of some words as a memory's text holds, or None if that is blank."""
    text = well_formed(words)[: limits.TEXT_LENGTH]
    return None if is_blank(text) else text


def query_of(prompt: str) -> str | None:
    """A prompt as a query, or None if it is blank. One that is too long keeps its start and its end."""
    query, half = well_formed(prompt).strip(), limits.QUERY_LENGTH // 2
    if len(query) > limits.QUERY_LENGTH:
        query = f"{query[: half - 1]}\n{query[-half:]}"
    return None if is_blank(query) else query
