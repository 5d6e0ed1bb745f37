"""The end of a thread as messages for `observe`, which stores those that the session lacks."""

import json
from collections.abc import Sequence
from typing import Any

from langchain.agents.middleware import ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, get_notification_metadata

from .._integration.text import NO_TEXT, is_blank

# Enough for `observe` to find the place in the session.
_QUESTIONS = 3

Message = dict[str, Any]


def chat_of(thread: Sequence[BaseMessage], answer: AIMessage | None) -> list[Message]:
    """A tool loop is one answer. A tool's result is not stored, and only tells that the answer rests on one."""
    chat: list[Message] = []
    steps: list[AIMessage] = []
    for message in thread:
        # LangChain gives the user's role to what it adds itself, such as a summary or a task's notification.
        if isinstance(message, HumanMessage) and not get_notification_metadata(message):
            chat.append(
                {"role": "user", "content": NO_TEXT if is_blank(message.text) else message.text, "id": message.id}
            )
            steps = []
        elif isinstance(message, ToolMessage):
            chat.append({"role": "tool", "content": ""})
        elif isinstance(message, AIMessage):
            steps.append(message)
            if not message.tool_calls:
                chat.append(_answer(steps))
                steps = []
    questions = [index for index, message in enumerate(chat) if message["role"] == "user"]
    start = questions[-_QUESTIONS] if len(questions) > _QUESTIONS else 0
    if answer is None:
        return [*chat[start:], {"role": "assistant", "content": ""}]
    structured = (json.dumps(call["args"], ensure_ascii=False) for call in answer.tool_calls)
    return [*chat[start:], _answer([*steps, answer], *structured)]


def is_whole(response: ModelResponse[Any]) -> bool:
    """Whether a response ends its tool loop with an answer."""
    replies = [message for message in response.result if isinstance(message, AIMessage)]
    # A structured response may come as a tool call, and then ends the loop.
    waits = any(reply.tool_calls for reply in replies) and response.structured_response is None
    is_filtered = any(reply.response_metadata.get("finish_reason") == "content_filter" for reply in replies)
    return bool(replies) and not waits and not is_filtered


def answered_chat_of(thread: Sequence[BaseMessage]) -> list[Message]:
    """For a thread whose model has answered, unless a hook has removed that answer since."""
    for index in reversed(range(len(thread))):
        if isinstance(message := thread[index], AIMessage):
            return chat_of(thread[:index], message)
        if isinstance(message, HumanMessage):
            break
    return chat_of(thread, None)


def _answer(steps: list[AIMessage], *structured: str) -> Message:
    words = [step.text for step in steps if step.text]
    return {"role": "assistant", "content": "\n".join([*words, *structured]), "id": steps[-1].id}
