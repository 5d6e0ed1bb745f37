"""Checked by mypy and never run. Under --strict, each `type: ignore` asserts that its line is an error."""

from datetime import date

from agents import Agent, Runner
from langchain.agents import create_agent
from typing_extensions import assert_type

from annalist import AsyncClient, Client, results
from annalist.inputs import MemoryInput
from annalist.langchain import AnnalistMiddleware
from annalist.langgraph import AnnalistStore
from annalist.openai_agents import AnnalistSession, memory_tools


def blocking(memory: Client) -> None:
    ana = memory.space("ana")
    assert_type(ana.remember("Lives in Paris", key="city", valid_from=date.today()), results.Written)
    assert_type(ana.get(key="city"), results.Memory | None)
    assert_type(memory.recall(["ana"], "where?", as_of=ana.list()["snapshot"])["hits"][0]["memory"]["text"], str)
    for proposal in ana.consolidate()["proposals"]:
        ana.merge(proposal["memories"], proposal["keep"])
    with open("archive.jsonl", "rb") as file:
        memory.import_(file)
    drafts: list[MemoryInput] = [{"text": "Hi", "valid_from": date.today()}]
    ana.remember_many(drafts)
    memory.erase_all("acme")  # type: ignore[call-arg]
    ana.remember("Lives in Paris", kye="city")  # type: ignore[call-arg]
    ana.recall("where?", limit="3")  # type: ignore[arg-type]


async def awaiting(memory: AsyncClient) -> None:
    ana = memory.space("ana")
    assert_type(await ana.remember_many([{"text": "Hi", "valid_to": None}]), results.WrittenMany)
    assert_type(await memory.import_(memory.export()), results.Imported)
    assert_type([event async for event in ana.events()], list[results.Event])
    ana.forget("id")  # type: ignore[unused-coroutine]


async def frameworks(memory: Client, awaited: AsyncClient) -> None:
    ana = memory.space("ana")
    middleware = AnnalistMiddleware(lambda run: memory.space(run.context["user"]), session="s1")
    create_agent("model", middleware=[middleware], store=AnnalistStore(ana))
    agent = Agent("Assistant", tools=[*memory_tools(ana), *await memory_tools(awaited.space("ana"))])
    await Runner.run(agent, "Hi", session=AnnalistSession(ana, session="s1"))
    AnnalistStore(memory)  # type: ignore[arg-type]
