import json
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from langgraph.func import entrypoint
from langgraph.store.base import GetOp, InvalidNamespaceError, Item, PutOp
from langgraph.store.memory import InMemoryStore
from service import BUILD

from annalist.langgraph import AnnalistStore

TYPESCRIPT = """
import { text } from "node:stream/consumers";
const [build, url, token, space, operations] = JSON.parse(await text(process.stdin));
const memory = (await import(`${build}/client.js`)).connect({ url, token });
const store = new (await import(`${build}/langgraph.js`)).AnnalistStore(memory.space(space));
console.log(JSON.stringify(await store.batch(operations)));
await memory.close();
"""
# The short ones have readable slots. The others are hashed, which both languages must do alike.
KEYS = ["home", "a:b.c", " spaced ", "", "é😀", "k" * 300, 'line\n"two"\x7f\u2028']
# With its prefix, the first is as long as a slot may be. The limit counts code points, not UTF-16 code units.
KEYS += ["😀" * 237, "😀" * 238]
VALUE = {"city": "Zürich 😀", "floor": 1.5, "big": 1e21, "rooms": [{"lit": True}, None], "snake_case": {}}


@pytest.fixture
def store(space):
    return AnnalistStore(space)


@pytest.fixture
def typescript(service, name):
    def batch(*operations):
        given = json.dumps([BUILD.as_uri(), service.url, service.token, name, operations])
        command = ["node", "--input-type=module", "--eval", TYPESCRIPT]
        done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return batch


def test_python_reads_revises_and_deletes_what_typescript_wrote(store, typescript):
    typescript(*({"namespace": ["user", "ana"], "key": key, "value": VALUE} for key in KEYS))
    assert [store.get(("user", "ana"), key).value for key in KEYS] == [VALUE] * len(KEYS)
    assert [item.key for item in store.search(("user",), filter={"floor": {"$gt": 1}})] == KEYS
    assert store.list_namespaces() == [("user", "ana")]

    store.put(("user", "ana"), "home", {"city": "Bern"})
    for key in KEYS[1:]:
        store.delete(("user", "ana"), key)
    [found] = typescript({"namespacePrefix": ["user"]})
    assert [(item["key"], item["value"]) for item in found] == [("home", {"city": "Bern"})]
    assert [change["type"] for change in store.history(("user", "ana"), "home")] == ["remembered", "revised"]


def test_typescript_reads_and_deletes_what_python_wrote(store, typescript):
    for key in KEYS:
        store.put(("user", "ana"), key, VALUE)
    store.put(("user", "bo"), "pet", {"kind": "beagle"})
    pet = store.get(("user", "bo"), "pet")

    *items, found, namespaces, _ = typescript(
        *({"namespace": ["user", "ana"], "key": key} for key in KEYS),
        {"namespacePrefix": ["user"], "query": "beagle", "limit": 1},
        {"limit": 10, "offset": 0},
        {"namespace": ["user", "bo"], "key": "pet", "value": None},
    )
    assert [(item["key"], item["value"]) for item in items] == [(key, VALUE) for key in KEYS]
    assert [(item["key"], datetime.fromisoformat(item["createdAt"])) for item in found] == [("pet", pet.created_at)]
    assert namespaces == [["user", "ana"], ["user", "bo"]]
    assert store.get(("user", "bo"), "pet") is None


def test_a_colon_in_a_label_confuses_neither_language(store, typescript):
    store.put(("a:b",), "c", {"n": 1})
    store.put(("a",), "b:c", {"n": 2})
    assert [store.get(("a:b",), "c").value, store.get(("a",), "b:c").value] == [{"n": 1}, {"n": 2}]
    item, namespaces, found = typescript(
        {"namespace": ["a"], "key": "b:c"}, {"limit": 10, "offset": 0}, {"namespacePrefix": []}
    )
    assert [it["namespace"] for it in found] == [["a:b"], ["a"]]
    assert (item["value"], namespaces) == ({"n": 2}, [["a"]])


@pytest.mark.parametrize("seed", range(3))
def test_it_answers_random_operations_as_the_in_memory_store_does(store, seed):
    pick = random.Random(seed).choice
    namespaces = [("a",), ("a", "b"), ("ab",), ("a", "b", "c"), ("b", "b"), ("a:b",)]
    filters = [None, {"n": 1}, {"n": {"$gte": 1, "$lt": 3}}, {"n": {"$gt": "0"}}, {"n": {"$lte": 1}}, {"gone": None}]
    filters += [{"tag": {"$ne": "x"}}, {"tag": {"$eq": ["x"]}}, {"tag": {"in": 1}}, {"tag": ["x"], "n": 2}]
    tags = ["x", None, ["x"], ["x", "y"], {"in": 1, "more": 2}]
    reference = InMemoryStore()

    def facts(items):
        return sorted((item.namespace, item.key, json.dumps(item.value, sort_keys=True)) for item in items if item)

    for _ in range(40):
        place, value = (pick(namespaces), pick("xyz")), {"n": pick(range(4)), "tag": pick(tags)}
        put = PutOp(*place, pick([value, value, value, None]), index=pick([None, False, ["tag"]]))
        assert facts(store.batch([put, GetOp(*place)])) == facts(reference.batch([put, GetOp(*place)]))
        assert facts([store.get(*place)]) == facts([reference.get(*place)])

        prefix, search = pick([(), *namespaces]), {"filter": pick(filters), "query": pick([None, "x"]), "limit": 99}
        assert facts(store.search(prefix, **search)) == facts(reference.search(prefix, **search))

        # `InMemoryStore` goes on listing a namespace that is empty, so the comparison is with a copy of its items.
        copy = InMemoryStore()
        copy.batch([PutOp(item.namespace, item.key, item.value) for item in reference.search((), limit=99)])
        listing = {"prefix": pick([None, ("a",), ("*", "b")]), "suffix": pick([None, None, ("b",)])}
        listing |= {"max_depth": pick([None, 1, 2]), "limit": pick([2, 100]), "offset": pick([0, 0, 1])}
        assert store.list_namespaces(**listing) == copy.list_namespaces(**listing)


def test_a_search_is_paged_after_it_is_filtered(store):
    reference = InMemoryStore()
    for target in store, reference:
        target.batch([PutOp(("n",), str(n), {"odd": n % 2}) for n in range(60)])
    for page in {}, {"offset": 22, "limit": 5}, {"offset": 28}, {"offset": 40}, {"limit": 0}:
        found, expected = (it.search(("n",), filter={"odd": 1}, **page) for it in (store, reference))
        assert [item.key for item in found] == [item.key for item in expected]


def test_a_query_ranks_what_is_indexed_and_leaves_nothing_out(store):
    store.put(("notes",), "hidden", {"text": "cello"}, index=False)
    store.put(("notes",), "aside", {"text": "tennis", "aside": "cello"}, index=["text"])
    store.put(("notes",), "music", {"chapters": [{"title": "cello"}]}, index=["chapters[*].title"])
    found = store.search(("notes",), query="cello")
    assert [(item.key, item.score is None) for item in found] == [("music", False), ("hidden", True), ("aside", True)]


def test_a_graph_can_keep_an_item_out_of_the_index(store, space):
    @entrypoint(store=store)
    def note(text, *, store):
        store.put(("notes",), text, {"text": text}, index=False if text == "private cello" else None)

    note.batch(["private cello", "public cello"])
    assert [hit["memory"]["value"] for hit in space.recall("cello")["hits"]] == [{"text": "public cello"}]


def test_a_second_run_of_a_graph_reads_what_the_first_one_put(space):
    def move(city, *, store):
        before = store.get(("profile",), "home")
        store.put(("profile",), "home", {"city": city})
        return before

    def graph():
        return entrypoint(store=AnnalistStore(space, actor="mover"))(move)

    assert graph().invoke("Paris") is None
    first = graph().invoke("Berlin")
    second = AnnalistStore(space).get(("profile",), "home")
    assert (type(first), first.value, second.value) == (Item, {"city": "Paris"}, {"city": "Berlin"})
    assert first.created_at == second.created_at < second.updated_at
    assert {change["actor"] for change in AnnalistStore(space).history(("profile",), "home")} == {"admin/mover"}


@pytest.mark.parametrize("kind", ["client", "async_client"])
def test_an_asynchronous_graph_works_on_either_client(request, kind, name, runner):
    store = AnnalistStore(request.getfixturevalue(kind).space(name))

    @entrypoint(store=store)
    async def visit(city, *, store):
        before = await store.asearch(("visits",))
        await store.aput(("visits",), city, {"city": city})
        return [item.key for item in before]

    assert [runner.run(visit.ainvoke(city)) for city in ("Paris", "Berlin")] == [[], ["Paris"]]
    runner.run(store.adelete(("visits",), "Paris"))
    assert runner.run(store.aget(("visits",), "Paris")) is None
    assert runner.run(store.alist_namespaces()) == [("visits",)]
    assert [it["type"] for it in runner.run(store.ahistory(("visits",), "Paris"))] == ["remembered", "forgotten"]


def test_writers_that_race_leave_one_item(store):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: store.batch([PutOp(("a",), "k", {"n": n} if n % 3 else None)]), range(24)))
        list(pool.map(lambda n: store.put(("a",), "k", {"n": n}), range(8)))
    assert store.search(()) == [store.get(("a",), "k")]


def test_what_it_cannot_keep_is_refused_before_anything_is_written(store, refused):
    good = PutOp(("a",), "good", {"n": 1})
    with pytest.raises(NotImplementedError, match="TTL is not supported"):
        store.put(("a",), "k", {}, ttl=5)
    with pytest.raises(NotImplementedError, match="TTL is not supported"):
        store.batch([good, PutOp(("a",), "k", {}, ttl=5)])
    with pytest.raises(InvalidNamespaceError):
        store.batch([good, PutOp(("a.b",), "k", {})])
    with refused("invalid", r"value\.when: must be JSON"):
        store.batch([good, PutOp(("a",), "k", {"when": datetime.now()})])
    with refused("invalid", "key: must be text, not int"):
        store.batch([good, PutOp(("a",), 7, {})])
    with refused("invalid", "str is not an operation"):
        store.batch([good, "get"])
    with refused("invalid", r'unknown operator "\$like"'):
        store.search((), filter={"n": {"$like": 1}})
    assert store.search(()) == []


def test_a_range_passes_over_what_is_not_a_number(store):
    store.batch([PutOp(("a",), str(n), {"n": n}) for n in (None, "many", 3)])
    assert [item.key for item in store.search((), filter={"n": {"$gt": 1}})] == ["3"]


def test_it_names_the_kind_of_space_that_it_needs(client, async_client, refused):
    with refused("invalid", "must be a space"):
        AnnalistStore(client)
    with refused("invalid", r"a blocking call needs a space of annalist\.Client"):
        AnnalistStore(async_client.space("ana")).get(("a",), "k")
