"""The records that operations take. Like keyword arguments, their fields are in snake_case and None means absent."""

from ._generated import *  # noqa: F403
