from dataclasses import dataclass

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    SummarizationMiddleware,
)
from langchain.agents.structured_output import ToolStrategy
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, add_notification_metadata
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from service import Canned

from annalist import Client
from annalist.langchain import AnnalistMiddleware

THREAD = {"configurable": {"thread_id": "t1"}}


class Scripted(BaseChatModel):
    """Gives its replies in order, raises one that is an error, and keeps its prompts."""

    replies: list
    prompts: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        self.prompts.append(messages)
        if isinstance(reply := self.replies.pop(0), Exception):
            raise reply
        return ChatResult(generations=[ChatGeneration(message=AIMessage(reply) if isinstance(reply, str) else reply)])


def scripted(*replies):
    return Scripted(replies=list(replies), prompts=[])


def calling(tool, text="", **args):
    return AIMessage(text, tool_calls=[{"name": tool, "args": args, "id": f"call-{text}"}])


def weather(city: str) -> str:
    """Gives the weather in a city."""
    return f"Sunny in {city}"


def saying(*texts):
    return {"messages": [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]}


def turns(space, session="t1"):
    return [f"{turn['role']}: {turn['text']}" for turn in space.turns(session)["memories"]]


def agent_of(model, space, *others, **options):
    return create_agent(model, [weather], middleware=[*others, AnnalistMiddleware(space)], **options)


@pytest.fixture(params=["invoke", "stream", "ainvoke", "ainvoke on AsyncClient"])
def calls(request, client, async_client, runner):
    """A client, and a way to run an agent on it."""
    if request.param == "invoke":
        return client, lambda agent, *args, **options: agent.invoke(*args, **options)
    if request.param == "stream":
        return client, lambda agent, *args, **options: [*agent.stream(*args, **options, stream_mode="values")][-1]
    chosen = client if request.param == "ainvoke" else async_client
    return chosen, lambda agent, *args, **options: runner.run(agent.ainvoke(*args, **options))


def test_a_second_run_is_told_what_the_first_one_heard(calls, name, space):
    client, invoke = calls
    model = scripted("Noted.", "Try Bach.")
    invoke(agent_of(model, client.space(name)), saying("I play the cello"), THREAD)
    state = invoke(agent_of(model, client.space(name), system_prompt="Be brief."), saying("Any cello music?"))

    [first], [system, second] = model.prompts
    assert (first.text, system.text) == ("I play the cello", "Be brief.")
    assert second.text.startswith("<memory>")
    assert "I play the cello" in second.text
    assert second.text.endswith("</memory>\n\nAny cello music?")
    assert [message.text for message in state["messages"]] == ["Any cello music?", "Try Bach."]
    assert turns(space) == ["user: I play the cello", "assistant: Noted."]
    assert turns(space, "default") == ["user: Any cello music?", "assistant: Try Bach."]


@pytest.mark.parametrize("checkpointed", [True, False])
def test_a_tool_loop_stores_each_turn_once_and_the_context_nowhere(calls, name, space, checkpointed):
    client, invoke = calls
    space.remember("Lives in Paris", key="city")
    model = scripted(calling("weather", "Looking.", city="Paris"), calling("weather", city="Lyon"), "Sunny.", "Yes.")
    saver = InMemorySaver()
    agent = agent_of(model, client.space(name), checkpointer=saver if checkpointed else None)

    state = invoke(agent, saying("Weather?"), THREAD)
    history = [] if checkpointed else state["messages"]
    state = invoke(agent, {"messages": [*history, HumanMessage("Sure?")]}, THREAD)

    assert turns(space) == ["user: Weather?", "assistant: Looking.\nSunny.", "user: Sure?", "assistant: Yes."]
    assert [str(prompt).count("Lives in Paris") for prompt in model.prompts] == [1, 1, 1, 1]
    assert len(state["messages"]) == 8
    assert "<memory>" not in str([state, list(saver.list(None)), space.list()])


def test_each_run_chooses_its_space_session_and_request(calls, name, client):
    chosen, invoke = calls
    model = scripted("Noted.", "No idea.", "The cello.")
    middleware = AnnalistMiddleware(
        lambda run: chosen.space(f"{name}:{run.context['user']}"),
        session=lambda run: run.context["chat"],
        request_id=lambda run: f"request-{run.context['chat']}",
        trace=True,
        actor="bot",
    )
    agent = create_agent(model, middleware=[middleware])
    invoke(agent, saying("I play the cello"), context={"user": "ana", "chat": "c1"})
    invoke(agent, saying("What do I play?"), context={"user": "bo", "chat": "c2"})
    invoke(agent, saying("What do I play?"), context={"user": "ana", "chat": "c3"})

    assert ["cello" in prompt[0].text for prompt in model.prompts[1:]] == [False, True]
    ana = client.space(f"{name}:ana")
    assert turns(ana, "c3") == ["user: What do I play?", "assistant: The cello."]
    assert {event["actor"] for event in ana.events()} == {"admin/bot"}
    assert "request-c3" in str(list(ana.events()))


def test_a_trace_has_its_question_only_until_that_turn_is_erased(space, client):
    agent = create_agent(scripted("Noted.", "A dog."), middleware=[AnnalistMiddleware(space, trace=True)])
    agent.invoke(saying("My PIN is zebra"), THREAD)
    agent.invoke(saying(" "), THREAD)

    def queries():
        return [trace.get("query") for trace in client.traces(space=space.name)["traces"]]

    assert queries() == ["My PIN is zebra", None]
    space.erase([space.list()["memories"][0]["id"]])
    assert queries() == [None, None]
    assert "zebra" not in str(list(space.events()))


def test_resent_history_is_not_stored_again_and_a_second_yes_is_not_lost(space):
    agent = agent_of(scripted("Sure?", "Really?", "Really?", "Truly?"), space)
    agent.invoke(saying("yes"), THREAD)
    for _ in range(3):
        agent.invoke(saying("yes", "Sure?", "yes"), THREAD)
    assert turns(space) == ["user: yes", "assistant: Sure?", "user: yes", "assistant: Really?", "assistant: Truly?"]


def test_without_history_an_answered_question_is_asked_anew(space):
    agent = agent_of(scripted("One.", "Two."), space)
    for _ in range(2):
        agent.invoke(saying("Next"), THREAD)
    assert turns(space) == ["user: Next", "assistant: One.", "user: Next", "assistant: Two."]


def test_a_failed_call_stores_nothing_and_a_retried_run_stores_its_question_once(space):
    down = RuntimeError("the model is down")
    agent = agent_of(scripted(down, calling("weather", city="Paris"), down, "Sunny."), space)
    for stored in [], ["user: Weather?"]:
        with pytest.raises(RuntimeError, match="is down"):
            agent.invoke(saying("Weather?"), THREAD)
        assert turns(space) == stored
    agent.invoke(saying("Weather?"), THREAD)
    assert turns(space) == ["user: Weather?", "assistant: Sunny."]


def test_a_replay_from_a_checkpoint_stores_only_a_new_answer(space):
    agent = agent_of(scripted("Hello.", "Hello.", "Good day."), space, checkpointer=InMemorySaver())
    agent.invoke(saying("Hi"), THREAD)
    before = next(state for state in agent.get_state_history(THREAD) if state.next == ("model",))
    for _ in range(2):
        agent.invoke(None, before.config)
    assert turns(space) == ["user: Hi", "assistant: Hello.", "assistant: Good day."]


def test_a_run_that_waits_for_approval_stores_its_question_once(space):
    approval = HumanInTheLoopMiddleware({"weather": True})
    agent = agent_of(
        scripted(calling("weather", city="Paris"), "Sunny."), space, approval, checkpointer=InMemorySaver()
    )
    assert "__interrupt__" in agent.invoke(saying("Weather?"), THREAD)
    agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
    assert turns(space) == ["user: Weather?", "assistant: Sunny."]


@pytest.mark.parametrize("kept", [2, 3])
def test_a_summary_of_the_thread_is_not_taken_for_the_users_words(space, kept):
    summariser = SummarizationMiddleware(scripted("They met."), trigger=("messages", 5), keep=("messages", kept))
    model = scripted("Hello.", calling("weather", city="Paris"), "Sunny.")
    agent = agent_of(model, space, summariser, checkpointer=InMemorySaver())
    agent.invoke(saying("Hi"), THREAD)
    assert "They met." in agent.invoke(saying("Weather?"), THREAD)["messages"][0].text
    assert turns(space) == ["user: Hi", "assistant: Hello.", "user: Weather?", "assistant: Sunny."]


@pytest.mark.parametrize("checkpointed", [True, False])
def test_a_notification_is_not_taken_for_the_users_words(space, checkpointed):
    model = scripted(calling("weather", "Looking.", city="Paris"), "Started.", "It is done.")
    agent = agent_of(model, space, checkpointer=InMemorySaver() if checkpointed else None)
    state = agent.invoke(saying("Start the task"), THREAD)
    # A caller that keeps the history itself may well drop the ids.
    history = [] if checkpointed else [message.model_copy(update={"id": None}) for message in state["messages"]]
    news = add_notification_metadata(HumanMessage("The task has finished."), source="tasks")
    agent.invoke({"messages": [*history, news]}, THREAD)
    assert turns(space) == ["user: Start the task", "assistant: Looking.\nStarted.", "assistant: It is done."]


def test_a_call_that_another_middleware_retries_has_the_context_once_and_is_stored_once(space):
    space.remember("Lives in Paris", key="city")
    model = scripted(RuntimeError("the model is down"), "Hello.")
    agent_of(model, space, ModelRetryMiddleware(initial_delay=0)).invoke(saying("Hi"), THREAD)
    assert [str(prompt).count("Lives in Paris") for prompt in model.prompts] == [1, 1]
    assert turns(space) == ["user: Hi", "assistant: Hello."]


@pytest.mark.parametrize("order", [1, -1])
def test_an_exchange_is_stored_as_other_middleware_redacted_it(calls, name, space, order):
    client, invoke = calls
    middleware = [PIIMiddleware("email", apply_to_output=True), AnnalistMiddleware(client.space(name))][::order]
    model = scripted(calling("weather", "Asking cy@example.com", city="Paris"), "Ask bo@example.com")
    state = invoke(create_agent(model, [weather], middleware=middleware), saying("I am ana@example.com"), THREAD)
    assert state["messages"][-1].text == "Ask [REDACTED_EMAIL]"
    assert turns(space) == ["user: I am [REDACTED_EMAIL]", "assistant: Asking [REDACTED_EMAIL]\nAsk [REDACTED_EMAIL]"]


def test_the_error_message_of_a_retry_middleware_is_no_answer(space):
    model = scripted("Hello.", RuntimeError("the model is down"))
    agent = agent_of(model, space, ModelRetryMiddleware(max_retries=0), checkpointer=InMemorySaver())
    assert list(agent.invoke(saying("Hi"), THREAD)) == ["messages"]
    assert "is down" in agent.invoke(saying("And?"), THREAD)["messages"][-1].text
    assert turns(space) == ["user: Hi", "assistant: Hello."]


def test_each_step_of_a_tool_loop_has_the_same_question_until_its_context_loses_a_memory(space):
    cello = space.remember("Plays the cello")["id"]

    def change(how: str) -> str:
        """Changes the memory."""
        return str(space.forget(cello) if how == "forget" else space.remember("Plays the oboe"))

    model = scripted(calling("change", "1", how="add"), calling("change", "2", how="forget"), "Done.")
    create_agent(model, [change], middleware=[AnnalistMiddleware(space)]).invoke(saying("What do I play?"))
    first, second, third = (prompt[0].text for prompt in model.prompts)
    assert (second, "cello" in first, "cello" in third) == (first, True, False)


def test_a_bad_option_is_named_before_the_model_is_called(client, async_client, space, refused):
    with refused("invalid", "space: must be a space"):
        AnnalistMiddleware(client)
    with refused("invalid", "on_error: must be a function"):
        AnnalistMiddleware(space, on_error="ignore")
    model = scripted()
    for message, middleware in {
        "space: must be a space": AnnalistMiddleware(lambda run: "acme:user:ana"),
        "space: a blocking call needs": AnnalistMiddleware(async_client.space("ana")),
        "session: must be text, not NoneType": AnnalistMiddleware(space, session=lambda run: None),
        "maxTokens": AnnalistMiddleware(space, max_tokens=-1),
    }.items():
        with refused("invalid", message):
            create_agent(model, middleware=[middleware]).invoke(saying("Hi"))
    assert model.prompts == []


def test_a_structured_response_is_the_answer(space):
    @dataclass
    class Place:
        city: str

    agent = agent_of(scripted(calling("Place", city="Zürich")), space, response_format=ToolStrategy(Place))
    agent.invoke(saying("Where?"), THREAD)
    assert turns(space) == ["user: Where?", 'assistant: {"city": "Zürich"}']


def test_a_photo_a_secret_and_a_long_question_do_not_fail_the_run(space):
    space.remember("Lives in Paris", key="city")
    photo = {"type": "image", "base64": "A" * 600_000, "mime_type": "image/png"}
    model = scripted("A dog.", calling("weather", city="Paris"), "Careful.", "Long.")
    agent = agent_of(model, space)
    for content in [photo], f"Use ghp_{'x7' * 18}", "😀 word " * 15_000:
        agent.invoke(saying(content), THREAD)

    context, shown = model.prompts[0][0].content
    assert ("Lives in Paris" in context["text"], shown) == (True, photo)
    stored = turns(space)
    assert stored[:4] == ["user: (no text)", "assistant: A dog.", "user: Use [REDACTED]", "assistant: Careful."]
    assert "".join(stored[4:]).count("😀") == 15_000


def test_half_of_a_surrogate_pair_does_not_fail_the_run(space):
    agent_of(scripted("Cut \ud83d"), space).invoke(saying("Half \ude00"), THREAD)
    assert turns(space) == ["user: Half \ufffd", "assistant: Cut \ufffd"]


def test_the_run_fails_without_memory_unless_there_is_an_on_error(service, proxy, name, refused):
    proxy.faults, errors = [Canned(503)] * 3, []
    with Client(proxy.url, service.token, retries=0) as client:
        with refused("unavailable"):
            agent_of(scripted("Hello."), client.space(name)).invoke(saying("Hi"))
        tolerant = AnnalistMiddleware(client.space(name), on_error=errors.append)
        state = create_agent(scripted("Hello."), middleware=[tolerant]).invoke(saying("Hi"))
    assert (state["messages"][-1].text, [error.code for error in errors]) == ("Hello.", ["unavailable"] * 2)


@pytest.mark.parametrize("act", ["forget", "erase"])
def test_a_thread_that_still_has_a_passage_does_not_bring_it_back(space, act):
    model = scripted("Pregnancy is tiring. Oboes need reeds.", "Soft ones.")
    agent = create_agent(model, middleware=[AnnalistMiddleware(space)], checkpointer=InMemorySaver())
    agent.invoke({"messages": ["I am pregnant. I play the oboe."]}, THREAD)
    turn = space.turns("t1")["memories"][0]["id"]
    getattr(space, act)(space.remember("Is pregnant", derived_from=[turn], quote="I am pregnant")["id"])
    agent.invoke({"messages": ["Which reeds?"]}, THREAD)
    left = ["[…] I play the oboe.", "[…] Oboes need reeds.", "Which reeds?", "Soft ones."]
    assert [turn["text"] for turn in space.turns("t1")["memories"]] == left
