"""The lines of an archive's file, which may be compressed."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

from ._errors import AnnalistError

_MAX_LINE = 8_000_000

Source = str | os.PathLike[str] | IO[bytes] | io.BufferedIOBase


def read_lines(source: Source) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number. A file that the caller opened is left open."""
    try:
        with ExitStack() as stack:
            given = stack.enter_context(open(source, "rb")) if isinstance(source, str | os.PathLike) else source
            buffered = io.BufferedReader(_Borrowed(given))
            file = gzip.GzipFile(fileobj=buffered) if buffered.peek(1).startswith(b"\x1f") else buffered
            for number, line in enumerate(iter(partial(file.readline, _MAX_LINE + 1), b""), 1):
                if len(line) > _MAX_LINE:
                    raise AnnalistError("too_large", f"line {number}: is longer than the limit of {_MAX_LINE} bytes")
                text = line.decode("utf-8-sig" if number == 1 else "utf-8", errors="replace")
                if text.strip():
                    yield number, text
    except (EOFError, gzip.BadGzipFile, zlib.error) as cause:
        raise AnnalistError("corrupt", f"the gzip data is damaged or cut off: {cause}") from cause
    except FileNotFoundError as cause:
        raise AnnalistError("not_found", f"cannot read the source: {cause}") from cause
    except OSError as cause:
        raise AnnalistError("invalid", f"cannot read the source: {cause}") from cause


class _Borrowed(io.RawIOBase):
    """Lets anything with a `read` be buffered, with no seeking, and without being closed."""

    def __init__(self, file: IO[bytes] | io.BufferedIOBase) -> None:
        if not hasattr(file, "read") or not isinstance(file.read(0), bytes):
            raise AnnalistError("invalid", 'source: must be a path, or a file opened with "rb"')
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
