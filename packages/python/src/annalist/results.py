"""What the operations return: plain dicts, in the names that the HTTP API and archives use."""

from ._generated import *  # noqa: F403
