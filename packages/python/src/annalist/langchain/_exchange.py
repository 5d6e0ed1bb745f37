"""Stores what one call to a model adds to a conversation, once. The rules are those of the AI SDK middleware."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain.agents.middleware import ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, get_notification_metadata

from .._errors import AnnalistError
from .._integration.text import NO_TEXT, digest, is_blank
from .._space import AsyncSpace
from ..results import Memory

# How far back in a session a repeat is looked for.
_WINDOW = 50
_GUARDED_TRIES = 5

Turn = dict[str, Any]


@dataclass(frozen=True)
class Exchange:
    questions: list[Turn]
    """The user's messages since the assistant last spoke."""
    answer: Turn
    """Blank until the answer is whole."""
    has_history: bool
    continued: bool
    """Whether an earlier call, such as a step of a tool loop, has been through these questions."""


def exchange_of(thread: Sequence[BaseMessage], response: ModelResponse[Any]) -> Exchange:
    # LangChain gives the user's role to what it adds itself, such as a summary or the news that a task has finished.
    messages = [it for it in thread if not (isinstance(it, HumanMessage) and get_notification_metadata(it))]
    from_user = [isinstance(message, HumanMessage) for message in messages]
    end = _last(from_user) + 1
    start = _last([not it for it in from_user[:end]]) + 1
    position = sum(from_user[:start])
    prompted = next((it.text for it in reversed(messages[:start]) if isinstance(it, AIMessage)), None)
    replies = [it for it in messages[end:] if isinstance(it, AIMessage)]
    steps = replies[_last([not it.tool_calls for it in replies]) + 1 :]

    def turn(role: str, text: str, place: int, **metadata: object) -> Turn:
        # A turn is known again by its digest, since redaction or `revise` may change its text. The place and what
        # prompted it tell a second "yes" from the first one sent again.
        metadata["digest"] = digest(role, place, prompted or "", text)
        return {"role": role, "content": text, "metadata": metadata}

    questions = [
        turn("user", NO_TEXT if is_blank(message.text) else message.text, place, message=_mark(message))
        for place, message in enumerate(messages[start:end], position)
    ]
    answer = turn("assistant", _answer(steps, response), position)
    return Exchange(questions, answer, has_history=prompted is not None, continued=bool(replies))


def _mark(message: BaseMessage) -> str:
    """Knows a message of a thread again when a summary has changed its place. An edited message keeps its id."""
    return digest(message.id or str(uuid.uuid4()), message.text)


def _answer(steps: list[AIMessage], response: ModelResponse[Any]) -> str:
    replies = [message for message in response.result if isinstance(message, AIMessage)]
    calls = [call for reply in replies for call in reply.tool_calls]
    # A structured response may come as a tool call, and then ends the loop.
    waits = calls and response.structured_response is None
    if waits or any(reply.response_metadata.get("finish_reason") == "content_filter" for reply in replies):
        return ""
    words = [message.text for message in [*steps, *replies] if message.text]
    return "\n".join([*words, *(json.dumps(call["args"], ensure_ascii=False) for call in calls)])


async def record(space: AsyncSpace, exchange: Exchange, session: str, actor: str | None) -> None:
    """Stores what the session lacks of an exchange, in one commit."""
    # A duplicate of this call may be writing too. In a space too busy to tell, a repeat is better than a loss.
    for guarded in [*[True] * _GUARDED_TRIES, False]:
        stored = await space.turns(session, limit=_WINDOW)
        turns = [turn for turn in _missing(exchange, stored["memories"]) if not is_blank(turn["content"])]
        try:
            if turns:
                revision = stored["snapshot"]["revision"] if guarded else None
                await space.observe(session, turns, actor=actor, expected_revision=revision)
            return
        except AnnalistError as error:
            if error.code != "conflict" or not guarded:
                raise


def _missing(exchange: Exchange, stored: list[Memory]) -> list[Turn]:
    def index_of(turn: Turn) -> int:
        marks = turn["metadata"].items()
        return _last([any(mark in memory.get("metadata", {}).items() for mark in marks) for memory in stored])

    questions, answer = exchange.questions, exchange.answer
    latest = _last([memory.get("role") == "user" for memory in stored])
    at = index_of(questions[-1]) if questions else latest
    # A thread that is replayed from a checkpoint brings back the very message that was stored.
    held = [memory.get("metadata", {}).get("message") for memory in stored]
    resumed = exchange.continued or any(turn["metadata"]["message"] in held for turn in questions[-1:])
    # Otherwise a question that comes back after other questions is being asked anew.
    if at >= 0 and (resumed or at == latest):
        if index_of(answer) > at:
            return []
        # With no history to go by, one that has been answered is asked anew too: a "yes" must not be lost.
        answered = any(memory.get("role") == "assistant" for memory in stored[at + 1 :])
        if resumed or exchange.has_history or not answered:
            return [answer]
    return [*(turn for turn in questions[:-1] if index_of(turn) < 0), *questions[-1:], answer]


def _last(flags: list[bool]) -> int:
    """The index of the last flag that is set, or -1."""
    return max((index for index, flag in enumerate(flags) if flag), default=-1)
