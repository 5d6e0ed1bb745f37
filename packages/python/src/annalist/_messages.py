"""Prepares chat messages for sending. The server decides what to keep of them; here they only lose their files."""

from collections.abc import Mapping
from typing import Any

from ._calls import record
from ._errors import AnnalistError

# What the server reads of a part. Images, audio and files are under other names.
_WORDS = ("type", "text", "refusal", "content")


def encode(messages: object) -> list[dict[str, Any]]:
    given: list[Any] = [_as_dict(message) for message in messages] if isinstance(messages, list | tuple) else [None]
    if not all(isinstance(message, Mapping) for message in given):
        raise AnnalistError("invalid", "messages: must be a list of dicts")
    return [record(message) if message.get("text") is not None else _chat_message(message) for message in given]


def _chat_message(message: Mapping[str, Any]) -> dict[str, Any]:
    fields = record(message)
    if "content" in message or "tool_calls" in message:
        fields["content"] = _without_files(message.get("content"))
    return {name: value for name, value in fields.items() if name not in ("toolCalls", "audio")}


def _without_files(content: object) -> object:
    content = _as_dict(content)
    if isinstance(content, list | tuple):
        return [_without_files(part) for part in content]
    if isinstance(content, Mapping) and "type" in content:
        return {name: _without_files(content[name]) for name in _WORDS if name in content}
    return content


def _as_dict(given: Any) -> Any:
    """Both libraries return pydantic models."""
    return given.model_dump(mode="json") if hasattr(given, "model_dump") else given
