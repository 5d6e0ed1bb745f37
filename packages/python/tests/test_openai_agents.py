import asyncio
import json
import re

import pytest
from agents import Agent, RunConfig, Runner, SessionSettings, SQLiteSession
from agents.testing import ScriptedModel, assistant_message, function_call

from annalist import AsyncSpace, Client
from annalist.openai_agents import AnnalistSession, memory_tools

ITEMS = [
    {"role": "developer", "content": "Be brief."},
    {"role": "user", "content": "I play the cello"},
    {"type": "reasoning", "id": "r1", "summary": [], "encrypted_content": "opaque"},
    {"type": "function_call", "call_id": "c1", "name": "search", "arguments": '{"for":"cello"}'},
    {"type": "function_call_output", "call_id": "c1", "output": "A cello shop"},
    assistant_message("A cello is a fine thing").model_dump(exclude_unset=True),
    {"role": "user", "content": [{"type": "input_image", "image_url": "data:image/png;base64,AAAA"}]},
    {"role": "user", "content": " "},
    {"role": "user", "content": "yes"},
    {"role": "user", "content": "yes"},
]


@pytest.fixture(params=["client", "async_client"])
def either(request, name):
    return request.getfixturevalue(request.param).space(name)


@pytest.fixture
def session(space):
    return AnnalistSession(space, session="s1")


def outputs(call):
    return [item["output"] for item in call.input if item.get("type") == "function_call_output"]


@pytest.mark.parametrize("streamed", [False, True])
def test_a_second_run_has_the_first_ones_items_and_a_third_recalls_its_fact(either, space, runner, streamed):
    model = ScriptedModel(
        [
            [function_call("remember", {"text": "Plays the cello", "key": "instrument"}, call_id="c1")],
            [assistant_message("Noted.")],
            [assistant_message("The cello.")],
            [function_call("recall", {"query": "instrument plays"}, call_id="c2")],
            [assistant_message("Try Bach.")],
        ]
    )

    async def run(question, session):
        tools = await memory_tools(either) if isinstance(either, AsyncSpace) else memory_tools(either)
        agent, history = Agent("Assistant", model=model, tools=tools), AnnalistSession(either, session=session)
        if not streamed:
            return await Runner.run(agent, question, session=history)
        result = Runner.run_streamed(agent, question, session=history)
        assert [event async for event in result.stream_events()]
        return result

    first = runner.run(run("I play the cello", "s1"))
    runner.run(run("Which was it?", "s1"))
    runner.run(run("Any music for me?", "s2"))

    assert model.calls[2].input == [*first.to_input_list(), {"role": "user", "content": "Which was it?"}]
    assert model.calls[3].input == [{"role": "user", "content": "Any music for me?"}]
    assert "Plays the cello" in [memory["text"] for memory in json.loads(outputs(model.calls[4])[0])["memories"]]
    said = ["I play the cello", "Noted.", "Which was it?", "The cello."]
    assert [turn["text"] for turn in space.turns("s1")["memories"]] == said


def test_it_answers_as_the_sdks_own_session_does(either, runner):
    async def answers(session):
        seen = [await session.get_items(), await session.pop_item()]
        for items in [], ITEMS[:4], ITEMS[4:]:
            await session.add_items(items)
        seen += [await session.get_items(limit) for limit in (None, 0, 1, 7, 99)]
        seen += [await session.pop_item() for _ in range(6)]
        await session.add_items(ITEMS[-2:])
        seen.append(await session.get_items())
        await session.clear_session()
        return [*seen, await session.get_items()]

    reference = SQLiteSession("s1")
    assert runner.run(answers(AnnalistSession(either, session="s1"))) == runner.run(answers(reference))
    reference.close()


@pytest.mark.parametrize("settings", [SessionSettings(limit=2), {"limit": 2}])
def test_a_limit_comes_from_the_session_or_the_run(space, runner, settings):
    session = AnnalistSession(space, session="s1", session_settings=settings)
    runner.run(session.add_items(ITEMS))
    assert runner.run(session.get_items()) == ITEMS[-2:]
    model, config = ScriptedModel([[assistant_message("Hello.")]]), RunConfig(session_settings=SessionSettings(limit=1))
    runner.run(Runner.run(Agent("Assistant", model=model), "Hi", session=session, run_config=config))
    assert [item["content"] for item in model.last_call.input] == ["yes", "Hi"]


def test_recall_and_the_context_have_only_what_was_said(session, space, runner):
    runner.run(session.add_items(ITEMS))
    said = ["I play the cello", "A cello is a fine thing", "yes", "yes"]
    assert sorted(memory["text"] for memory in space.context("cello", session="s1")["memories"]) == sorted(said)
    assert space.recall("shop brief")["hits"] == []


def test_other_programs_turns_are_messages_and_other_memories_are_left_alone(session, space, runner):
    messages = [{"role": role, "text": f"From the {role}"} for role in ("narrator", "tool", "assistant")]
    space.observe("s1", messages)
    space.observe("s2", [{"text": "Elsewhere"}])
    space.save_checkpoint("step", 2, session="s1")
    space.remember("Went to Rome", kind="episodic", key="trip", session="s1")
    expected = [
        {"role": "user", "content": "From the narrator"},
        {"role": "assistant", "content": "From the assistant"},
    ]
    assert runner.run(session.get_items()) == expected
    runner.run(session.clear_session())
    assert space.load_checkpoint("step")["value"] == 2
    assert len(space.turns("s2")["memories"]) == 1


def test_text_comes_back_exactly(session, runner):
    texts = ["  padded\r\n", "e\u0301 \x00 😀", '{"a": 1}', "(no text)", "", "data:image/png;base64,AAAA"]
    items = [{"role": "user", "content": text} for text in texts]
    runner.run(session.add_items(items))
    assert runner.run(session.get_items()) == items


def test_the_sessions_summary_is_not_one_of_its_items(session, space, runner):
    items = [{"role": "user", "content": f"I visited city number {n} last year."} for n in range(30)]
    runner.run(session.add_items(items))
    space.compress(session="s1", keep=2)
    assert space.get(key="summary:s1")["session"] == "s1"
    assert runner.run(session.get_items()) == items


def test_a_write_that_is_cancelled_is_finished_first(either, space, runner):
    async def cancel():
        adding = asyncio.create_task(AnnalistSession(either, session="s1").add_items(ITEMS))
        await asyncio.sleep(0)
        adding.cancel()
        with pytest.raises(asyncio.CancelledError):
            await adding

    runner.run(cancel())
    assert len(space.turns("s1")["memories"]) == 4
    assert runner.run(AnnalistSession(space, session="s1").get_items()) == ITEMS


def test_it_names_a_bad_argument(client, space, refused):
    with refused("invalid", "space: must be a space"):
        AnnalistSession(client, session="s1")
    with refused("invalid", "space: must be a space"):
        memory_tools(client)
    with refused("invalid", "session: must be text"):
        AnnalistSession(space, session=None)


def test_a_secret_is_redacted_and_a_revision_corrects_a_message(session, space, runner):
    output = {"type": "function_call_output", "call_id": "c1", "output": f"Key: ghp_{'x7' * 18}"}
    runner.run(session.add_items([ITEMS[1], output]))
    space.revise(space.turns("s1")["memories"][0]["id"], text="I play the viola")
    corrected = [{"role": "user", "content": "I play the viola"}, {**output, "output": "Key: [REDACTED]"}]
    assert runner.run(session.get_items()) == corrected


def test_large_items_come_back_lose_their_files_or_are_shortened(session, runner):
    long = [{"role": "user", "content": f"{n} " + "word " * 30_000} for n in range(3)]
    many = [{"role": "user", "content": str(n)} for n in range(1_001)]
    words = {"type": "input_text", "text": "My dog"}
    photo = {"type": "input_image", "image_url": f"data:image/png;base64,{'A' * 300_000}"}
    runner.run(session.add_items([*long, *many, {"role": "user", "content": [words, photo]}]))
    kept = {"role": "user", "content": [words, {"type": "input_text", "text": "(file not kept)"}]}
    assert runner.run(session.get_items()) == [*long, *many, kept]

    runner.run(session.add_items([ITEMS[1], {**ITEMS[4], "output": "word " * 60_000}]))
    asked, result = runner.run(session.get_items(limit=2))
    assert (asked, {**result, "output": ITEMS[4]["output"]}) == (ITEMS[1], ITEMS[4])
    assert result["output"].startswith("word " * 30_000)
    assert result["output"].endswith("(the rest was not kept)")


def test_callers_that_pop_at_once_get_different_items(session, runner):
    async def pop():
        await session.add_items(ITEMS[:4])
        return await asyncio.gather(*(session.pop_item() for _ in range(4)))

    popped = runner.run(pop())
    assert [item for item in ITEMS[:4] if item not in popped] == []


def answer(id, text):
    return {"type": "message", "role": "assistant", "id": id, "content": [{"type": "output_text", "text": text}]}


CHAT = [
    {"role": "user", "content": "I am pregnant. I play the oboe."},
    {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "She is pregnant."}]},
    {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "search", "arguments": '{"for":"pregnancy"}'},
    {"type": "function_call_output", "call_id": "c1", "output": "Rest during pregnancy. Reeds are in stock."},
    answer("msg_1", "Buy new reeds."),
    {"role": "user", "content": "Order some"},
    {"type": "function_call", "id": "fc_2", "call_id": "c1", "name": "order", "arguments": '{"count":2}'},
    {"type": "function_call_output", "call_id": "c1", "output": "Ordered"},
    {"type": "reasoning", "id": "rs_2", "summary": [], "encrypted_content": "opaque"},
    answer("msg_2", "They are on their way."),
]


def stored(space, runner, session="s1"):
    runner.run(AnnalistSession(space, session=session).add_items(CHAT))
    return [memory["id"] for memory in space.list(session=session)["memories"]]


@pytest.mark.parametrize("act", ["forget", "erase"])
def test_a_provider_accepts_what_is_left_when_any_item_is_taken(space, runner, act):
    for index in range(len(CHAT)):
        getattr(space, act)(stored(space, runner, f"s{index}")[index], alone=True)
        session = AnnalistSession(space, session=f"s{index}")
        items = runner.run(session.get_items())
        kinds = " ".join(item.get("role") or item["type"] for item in items)
        assert re.fullmatch("user( user| assistant| function_call function_call_output)*", kinds)
        assert [item for item in items if "id" in item] == []
        assert ("Ordered" if index < 5 else "Buy new reeds.") in json.dumps(items)
        assert runner.run(session.get_items(2)) == items[-2:]
        assert runner.run(session.pop_item()) == items[-1]


@pytest.mark.parametrize("act", ["forget", "erase"])
def test_a_passage_goes_from_the_calls_results_and_reasoning_of_its_reply(session, space, runner, act):
    fact = space.remember("Is pregnant", derived_from=stored(space, runner)[:1], quote="I am pregnant")
    getattr(space, act)(fact["id"])
    runner.run(session.add_items(CHAT[5:]))
    items = runner.run(session.get_items())
    assert items[:4] == [
        {"role": "user", "content": "[…] I play the oboe."},
        {"type": "function_call", "call_id": "c1", "name": "search", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c1", "output": "[…] Reeds are in stock."},
        {"role": "assistant", "content": "Buy new reeds."},
    ]
    assert items[-5:] == CHAT[5:]
    assert "pregnan" not in json.dumps(space.list(status="all" if act == "erase" else None))


@pytest.mark.parametrize("split", [0, 1, 3])
def test_a_request_to_forget_takes_every_item_of_its_reply(session, space, runner, split):
    exchange = [
        {"role": "user", "content": "Please forget that I am pregnant."},
        *CHAT[1:4],
        answer("msg_3", "I have forgotten that you are pregnant."),
    ]
    for items in CHAT[:1], [answer("msg_1", "Noted.")], exchange[:split], exchange[split:]:
        runner.run(session.add_items(items))
    assert [item["content"] for item in runner.run(session.get_items())] == ["[…] I play the oboe.", "Noted."]
    assert "pregnan" not in json.dumps(space.list())


def test_a_turn_takes_the_calls_of_its_reply(space, runner):
    ids = stored(space, runner)
    space.erase(ids[0])
    assert [memory["id"] for memory in space.list()["memories"]] == ids[5:]


def test_popping_takes_one_item_and_clearing_leaves_the_facts(session, space, runner):
    ids = stored(space, runner)
    space.remember("Wants reeds", derived_from=[ids[5]])
    assert [runner.run(session.pop_item()) for _ in range(5)] == CHAT[:4:-1]
    assert runner.run(session.get_items()) == CHAT[:5]
    space.remember("Plays the oboe", derived_from=[ids[0]])
    runner.run(session.clear_session())
    assert [memory["text"] for memory in space.list()["memories"]] == ["Wants reeds", "Plays the oboe"]


def test_the_model_reads_what_was_wrong_with_a_call(space, client, name, runner):
    calls = [("remember", {}), ("forget", {"id": "nothing"}), ("remember", {"text": "Hi", "space": f"{name}:bo"})]
    calls += [("recall", "{"), ("recall", "[]")]
    steps = [[function_call(*call, call_id=f"c{n}")] for n, call in enumerate(calls)]
    model = ScriptedModel([*steps, [assistant_message("Sorry.")]])
    runner.run(Runner.run(Agent("Assistant", model=model, tools=memory_tools(space)), "Hi"))

    missing, unknown, elsewhere, *malformed = outputs(model.last_call)
    assert (missing, elsewhere) == ("invalid: text: is required", f"invalid: space: must be {name}")
    assert unknown.startswith("not_found: ")
    assert malformed == ["invalid: the arguments must be a JSON object"] * 2
    assert client.space(f"{name}:bo").list()["memories"] == []


def test_a_token_that_only_reads_gets_no_tool_that_writes(service, space, name):
    with Client(service.url, service.create_token("reader", "read", name)) as reader:
        reading = {tool.name for tool in memory_tools(reader.space(name))}
    assert reading == {"recall", "list", "history", "context"}
    assert {tool.name for tool in memory_tools(space)} == reading | {"remember", "revise", "forget"}


def test_a_write_whose_answer_is_lost_is_not_made_twice(service, proxy, space, name, runner):
    model = ScriptedModel([[function_call("remember", {"text": "Hi"}, call_id="c1")], [assistant_message("Hm.")]])
    with Client(proxy.url, service.token) as client:
        agent = Agent("Assistant", model=model, tools=memory_tools(client.space(name)))
        proxy.faults = ["lose"]
        runner.run(Runner.run(agent, "Hi"))
    assert outputs(model.last_call)[0].startswith("unavailable: ")
    assert (len(proxy.requests), len(space.list()["memories"])) == (2, 1)
