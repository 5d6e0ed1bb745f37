"""Checks of the arguments that the server never sees as they were given."""

from .._errors import AnnalistError
from .._space import AsyncSpace, Space


def checked_space(space: object) -> Space | AsyncSpace:
    if not isinstance(space, Space | AsyncSpace):
        raise AnnalistError("invalid", 'space: must be a space, such as memory.space("acme:user:ana")')
    return space


def checked_session(session: object) -> str:
    """None must not reach the server, where it would mean every session of the space."""
    if not isinstance(session, str):
        raise AnnalistError("invalid", f"session: must be text, not {type(session).__name__}")
    return session
