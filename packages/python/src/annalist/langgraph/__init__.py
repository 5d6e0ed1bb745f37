"""A LangGraph store, which shares its items with the TypeScript one."""

from .._integration.extras import requires

with requires("langgraph"):
    from ._store import AnnalistStore

__all__ = ["AnnalistStore"]
