"""Drives Mem0's Python clients against the server at HOST, with the token KEY."""

import asyncio
import os
import sys

os.environ["MEM0_TELEMETRY"] = "false"

from mem0 import AsyncMemoryClient, MemoryClient
from mem0.client.types import AddMemoryOptions, DeleteAllMemoryOptions
from mem0.exceptions import MemoryNotFoundError, ValidationError

HOST, KEY = sys.argv[1:]
client = MemoryClient(api_key=KEY, host=HOST)
ANA = "auth0|ana:é/%41"


def texts(answer):
    return sorted(row["memory"] for row in answer["results"])


def listed(**filters):
    return texts(client.get_all(filters=filters))


def raised(kind, call, *args, **options):
    try:
        call(*args, **options)
    except kind as error:
        return str(error)
    raise AssertionError(f"{call.__name__} did not raise {kind.__name__}")


[first] = client.add("I keep bees", user_id=ANA, metadata={"topic": "hobby"})["results"]
client.add({"role": "user", "content": "I row"}, AddMemoryOptions(filters={"user_id": "bo"}, infer=False))
client.add("Answer briefly", agent_id="helper", infer=False)
assert texts(client.search("bees", filters={"user_id": ANA}, top_k=3)) == ["I keep bees"]
assert listed(OR=[{"user_id": "bo"}, {"agent_id": "helper"}]) == ["Answer briefly", "I row"]
page = client.get_all(filters={"user_id": "*"}, page=2, page_size=1)
assert (page["count"], page["next"], texts(page)) == (2, None, ["I keep bees"])

client.update(first["id"], text="I keep wasps", expiration_date="2999-01-31")
client.batch_update([{"memory_id": first["id"], "metadata": {"stars": 5}}])
assert client.get(first["id"])["expiration_date"] == "2999-01-31"
row = client.update(first["id"], expiration_date=None)
assert (row["memory"], row["user_id"], row["expiration_date"]) == ("I keep wasps", ANA, None)
assert row["metadata"] == {"topic": "hobby", "stars": 5}
assert [it["event"] for it in client.history(first["id"])] == ["ADD", "UPDATE", "UPDATE", "UPDATE"]
assert {it["name"] for it in client.users()["results"]} == {ANA, "bo", "helper"}

client.batch_delete([{"memory_id": first["id"]}])
raised(MemoryNotFoundError, client.get, first["id"])
client.delete_all(DeleteAllMemoryOptions(filters={"user_id": "bo"}))
assert listed(user_id="*") == []
assert "not supported" in raised(ValidationError, client.feedback, first["id"], "POSITIVE")
assert "not supported" in raised(ValidationError, client.get_all, filters={"user_id": "bo", "colour": "red"})
assert "token" in raised(ValueError, MemoryClient, api_key="wrong", host=HOST)


async def asynchronously():
    async with AsyncMemoryClient(api_key=KEY, host=HOST) as other:
        [row] = (await other.add("I ski", user_id=ANA, run_id="r1"))["results"]
        assert texts(await other.search("ski", filters={"run_id": "r1"})) == ["I ski"]
        await other.delete(row["id"])
        await other.add("I skate", user_id=ANA)
        await other.reset()


asyncio.run(asynchronously())
assert client.users()["results"] == []
print("done")
