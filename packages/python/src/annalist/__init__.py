"""A client for an Annalist server, and a verifier of its archives. docs/guides/server.md is the manual."""

from . import inputs, results
from ._archive import verify_archive
from ._client import AsyncClient, Client
from ._errors import AnnalistError, ErrorCode
from ._space import AsyncSpace, Space

__all__ = [
    "AnnalistError",
    "AsyncClient",
    "AsyncSpace",
    "Client",
    "ErrorCode",
    "Space",
    "inputs",
    "results",
    "verify_archive",
]
