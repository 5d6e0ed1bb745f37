from collections.abc import Awaitable, Callable, Generator
from contextlib import contextmanager
from typing import Annotated, Any, TypeAlias, TypeVar

from langchain.agents.middleware import AgentMiddleware, AgentState, ExtendedModelResponse, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import HumanMessage
from langgraph.runtime import Runtime
from langgraph.types import Command
from typing_extensions import NotRequired

from .._errors import AnnalistError
from .._integration.bridge import arun, run
from .._integration.checks import checked_session, checked_space
from .._integration.text import query_of
from .._space import AsyncSpace, Space
from ._chat import Message, answered_chat_of, chat_of, is_whole
from ._contexts import HeldContexts

T = TypeVar("T")
PerRun: TypeAlias = T | Callable[[Runtime[Any]], T]
Request = ModelRequest[Any]
Response = ModelResponse[Any]
Noted = ExtendedModelResponse[Any]


class _State(AgentState[Any]):
    annalist_answered: NotRequired[Annotated[bool, PrivateStateAttr]]
    """Whether the thread ends with an answer of the model's that is not stored yet."""


class AnnalistMiddleware(AgentMiddleware[_State, Any]):
    """Adds a space's memories to each call to the model, and stores the question and its answer as turns of a session.

    `space`, `session` and `request_id` may be functions of the run's `Runtime`. The session defaults to the run's
    `thread_id`, or else to "default". If memory cannot be read or written the run fails, unless there is an `on_error`
    to be told instead.

        create_agent(model, middleware=[AnnalistMiddleware(lambda run: memory.space(run.context.user))])
    """

    state_schema = _State

    def __init__(
        self,
        space: PerRun[Space | AsyncSpace],
        *,
        session: PerRun[str] | None = None,
        max_tokens: int | None = None,
        actor: str | None = None,
        trace: bool = False,
        request_id: PerRun[str | None] = None,
        on_error: Callable[[AnnalistError], object] | None = None,
    ) -> None:
        if on_error is not None and not callable(on_error):
            raise AnnalistError("invalid", "on_error: must be a function")
        self._space = space if callable(space) else checked_space(space)
        self._session = _thread_of if session is None else session
        self._max_tokens, self._actor, self._trace = max_tokens, actor, trace
        self._request_id, self._on_error = request_id, on_error
        self._contexts = HeldContexts()

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Noted:
        space, session = self._place_of(request.runtime)
        response = handler(run(space, self._with_memories, session, request))
        return run(space, self._noted, session, request, response)

    async def awrap_model_call(self, request: Request, handler: Callable[[Request], Awaitable[Response]]) -> Noted:
        space, session = self._place_of(request.runtime)
        response = await handler(await arun(space, self._with_memories, session, request))
        return await arun(space, self._noted, session, request, response)

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        space, session = self._place_of(runtime)
        return run(space, self._record_answer, session, state)

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        space, session = self._place_of(runtime)
        return await arun(space, self._record_answer, session, state)

    def _place_of(self, runtime: Runtime[Any]) -> tuple[Space | AsyncSpace, str]:
        return checked_space(_chosen(self._space, runtime)), checked_session(_chosen(self._session, runtime))

    async def _with_memories(self, space: AsyncSpace, session: str, request: Request) -> Request:
        """They go in a copy of the user's message: stored text must not have the authority of a system prompt."""
        question = next((it for it in reversed(request.messages) if isinstance(it, HumanMessage)), None)
        if question is None:
            return request
        with self._reporting():
            key = (space.name, session, question.id, hash(question.text))
            continues = request.messages[-1] is not question
            context = await self._contexts.find(space, key) if continues else None
            if context is None:
                context = await space.context(
                    query_of(question.text) or None,
                    session=session,
                    max_tokens=self._max_tokens,
                    actor=self._actor,
                    trace=self._trace,
                    request_id=_chosen(self._request_id, request.runtime),
                    # A trace's own copy of the question would outlive the erasure of its turn.
                    quoting={"session": session},
                )
                self._contexts.hold(key, context)
            if context["text"]:
                informed = _prefixed(question, context["text"])
                request = request.override(messages=[informed if it is question else it for it in request.messages])
        return request

    async def _noted(self, space: AsyncSpace, session: str, request: Request, response: Response) -> Noted:
        """An answer waits for the end of the run, since `after_model` hooks may yet redact it."""
        answered = is_whole(response)
        if not answered:
            # The state has what was said. The request's messages may also hold what another middleware has added.
            await self._record(space, session, chat_of(request.state["messages"], None))
        return ExtendedModelResponse(response, Command(update={"annalist_answered": answered}))

    async def _record_answer(self, space: AsyncSpace, session: str, state: _State) -> dict[str, Any] | None:
        if not state.get("annalist_answered"):
            return None
        await self._record(space, session, answered_chat_of(state["messages"]))
        return {"annalist_answered": False}

    async def _record(self, space: AsyncSpace, session: str, chat: list[Message]) -> None:
        with self._reporting():
            # LangGraph gives a message that has no id a new one in each run.
            await space.observe(session, chat, actor=self._actor, restamped=True)

    @contextmanager
    def _reporting(self) -> Generator[None]:
        try:
            yield
        except AnnalistError as error:
            if self._on_error is None:
                raise
            self._on_error(error)


def _chosen(option: PerRun[T], runtime: Runtime[Any]) -> T:
    return option(runtime) if callable(option) else option


def _thread_of(runtime: Runtime[Any]) -> str:
    thread = runtime.execution_info.thread_id if runtime.execution_info else None
    return "default" if thread is None else str(thread)


def _prefixed(message: HumanMessage, text: str) -> HumanMessage:
    """Plain content stays plain, since not every model takes a list of blocks."""
    content = message.content
    prefixed = f"{text}\n\n{content}" if isinstance(content, str) else [{"type": "text", "text": text}, *content]
    return message.model_copy(update={"content": prefixed})
