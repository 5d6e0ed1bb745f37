"""The source of an import, as the stream of bytes that httpx sends."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator

from ._errors import AnnalistError

_CHUNK_BYTES = 2**16
_HELP = 'source: must be bytes, an iterable of bytes, or a file opened with "rb"'


def chunks(source: bytes | Iterable[bytes]) -> Iterator[bytes]:
    if isinstance(source, bytes):
        return iter([source])
    if hasattr(source, "read"):
        # Iterating over a file would read by lines, which may be of any length.
        return map(_checked, iter(lambda: source.read(_CHUNK_BYTES) or None, None))
    if isinstance(source, str) or not isinstance(source, Iterable):
        raise AnnalistError("invalid", _HELP)
    return map(_checked, source)


async def async_chunks(source: bytes | Iterable[bytes] | AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    if isinstance(source, AsyncIterable):
        async for chunk in source:
            yield _checked(chunk)
    else:
        blocking = chunks(source)
        while (piece := await asyncio.to_thread(next, blocking, None)) is not None:
            yield piece


def _checked(chunk: object) -> bytes:
    if not isinstance(chunk, bytes):
        raise AnnalistError("invalid", _HELP)
    return chunk
