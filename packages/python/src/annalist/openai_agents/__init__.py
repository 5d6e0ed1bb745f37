"""A session and memory tools for the OpenAI Agents SDK."""

from .._integration.extras import requires

with requires("openai-agents"):
    from ._session import AnnalistSession
    from ._tools import memory_tools

__all__ = ["AnnalistSession", "memory_tools"]
