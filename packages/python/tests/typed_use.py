"""Checked by mypy and never run. Under --strict, each `type: ignore` asserts that its line is an error."""

from datetime import date

from typing_extensions import assert_type

from annalist import AsyncClient, Client, results


def blocking(memory: Client) -> None:
    ana = memory.space("ana")
    assert_type(ana.remember("Lives in Paris", key="city", valid_from=date.today()), results.Written)
    assert_type(ana.get(key="city"), results.Memory | None)
    assert_type(memory.recall(["ana"], "where?", as_of=ana.list()["snapshot"])["hits"][0]["memory"]["text"], str)
    for proposal in ana.consolidate()["proposals"]:
        ana.merge(proposal["memories"], proposal["keep"])
    with open("archive.jsonl", "rb") as file:
        memory.import_(file)
    ana.remember("Lives in Paris", kye="city")  # type: ignore[call-arg]
    ana.recall("where?", limit="3")  # type: ignore[arg-type]


async def awaiting(memory: AsyncClient) -> None:
    ana = memory.space("ana")
    assert_type(await ana.remember_many([{"text": "Hi", "valid_to": None}]), results.WrittenMany)
    assert_type(await memory.import_(memory.export()), results.Imported)
    assert_type([event async for event in ana.events()], list[results.Event])
    ana.forget("id")  # type: ignore[unused-coroutine]
