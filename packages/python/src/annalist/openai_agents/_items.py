"""How an item is kept as a turn. The turn's text is what was said, if anything, and the rest is in its metadata."""

import re
import uuid
from collections.abc import Mapping
from typing import Any, cast

from agents import TResponseInputItem

from .._errors import AnnalistError
from .._integration import limits
from .._integration.text import NO_TEXT, text_of
from .._json import encode
from ..inputs import MessageInput
from ..results import Memory

_FIELD = "openaiAgents"
_INLINE_BYTES = re.compile(rb"[\w+/]{1024}")
# What `observe` may take out of a turn's text.
_MARKUP = re.compile(r"</?[a-z][\w-]*[ >]|[【\ue200-\ue204]|:::|:content|:chatgpt|not supported on your")
_FILE_LEFT_OUT = {"type": "input_text", "text": "(file not kept)"}
_REST_LEFT_OUT = " (the rest was not kept)"
# For all of a turn but its text and its item.
_MARGIN = 4_096


def turn_of(item: Mapping[str, Any]) -> MessageInput:
    """Only the words of the user or the assistant make a turn with a role."""
    role, content = item.get("role"), item.get("content")
    text = text_of(words_in(content)) if role in ("user", "assistant") else None
    # Plain content is kept once, as the text, so that `revise` corrects the item too.
    is_plain = text is not None and not _MARKUP.search(text)
    rest = {name: value for name, value in item.items() if not (is_plain and name == "content" and value == text)}
    # Every item that is added is a new one, whatever it says.
    turn: MessageInput = {"id": str(uuid.uuid4()), "text": text or NO_TEXT, "role": role if text else None}
    if str(item.get("type")).endswith(("_output", "_search_call", "mcp_call")):
        turn["source"] = {"trust": "untrusted"}
    return {**turn, "metadata": {_FIELD: _fitted(rest, text or NO_TEXT)}}


def words_in(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(words for part in content or [] if (words := part.get("text") or part.get("refusal")))


def _fitted(item: dict[str, Any], text: str) -> dict[str, Any]:
    """An item that is too large loses its inline files, such as a photo, and then the ends of its longest parts."""
    room = min(limits.JSON_BYTES, limits.COMMAND_BYTES - len(encode(text))) - _MARGIN
    if len(encode(item)) <= room:
        return item
    for name in "content", "output":
        if isinstance(parts := item.get(name), list):
            item[name] = [_FILE_LEFT_OUT if _is_file(part) else part for part in parts]
    kept, most = item, room
    while len(encode(kept)) > room:
        if most < 100:
            raise AnnalistError("too_large", f"items: one exceeds the limit of {limits.JSON_BYTES} bytes")
        kept, most = _shortened(item, most), most * 3 // 4
    return kept


def _shortened(data: Any, most: int) -> Any:
    """With no string or list that is longer than `most`."""
    if isinstance(data, str):
        return data[:most] + _REST_LEFT_OUT if len(data) > most else data
    if isinstance(data, list):
        return [_shortened(it, most) for it in data[:most]]
    return {name: _shortened(it, most) for name, it in data.items()} if isinstance(data, dict) else data


def _is_file(part: Mapping[str, Any]) -> bool:
    return part.get("type") in ("input_image", "input_file", "input_audio") and bool(_INLINE_BYTES.search(encode(part)))


def item_of(memory: Memory) -> TResponseInputItem | None:
    """The item that a memory holds. A turn that another program stored is a message, unless it is a tool's result."""
    item, role = memory.get("metadata", {}).get(_FIELD), memory.get("role")
    if item is None:
        # An episodic memory with a key is not a turn.
        if memory["kind"] != "episodic" or "key" in memory or role == "tool":
            return None
        return {"role": "assistant" if role == "assistant" else "user", "content": memory["text"]}
    return cast(TResponseInputItem, {"content": memory["text"], **item} if role else item)
