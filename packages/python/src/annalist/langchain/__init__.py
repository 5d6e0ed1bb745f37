"""A middleware that gives a LangChain agent a memory."""

from .._integration.extras import requires

with requires("langchain"):
    from ._middleware import AnnalistMiddleware

__all__ = ["AnnalistMiddleware"]
