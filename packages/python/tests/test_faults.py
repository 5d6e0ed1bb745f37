import asyncio
import time
from itertools import islice

import pytest
from service import Canned

from annalist import AsyncClient


@pytest.fixture
def pauses(monkeypatch):
    """Notes each back-off in place of waiting for it."""
    pauses, sleep = [], asyncio.sleep
    monkeypatch.setattr(time, "sleep", pauses.append)
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: pauses.append(seconds) or sleep(0))
    return pauses


def revisions(events):
    return [event["revision"] for event in events]


@pytest.mark.parametrize("fault", ["lose", "cut"])
def test_a_write_whose_answer_is_lost_is_made_once(connect, proxy, name, fault, pauses):
    ana = connect(proxy.url).space(name)
    proxy.faults = [fault]
    assert ana.remember("Hi", idempotency_key=None)["outcome"] == "created"
    assert len(proxy.requests) == 2
    assert revisions(ana.events()) == [1]


def test_a_callers_own_key_is_kept(ana):
    assert ana.remember("Hi", idempotency_key="k") == ana.remember("Hi", idempotency_key="k")


def test_jobs_traced_reads_and_transfers_are_tried_once(connect, proxy, name, refused):
    memory = connect(proxy.url)
    ana = memory.space(name)
    attempts = [ana.compress, lambda: ana.recall("x", trace=True), lambda: next(memory.export())]
    for count, attempt in enumerate([*attempts, lambda: memory.import_(b"x")], 1):
        proxy.faults = [Canned(503)]
        with refused("unavailable", "answered 503"):
            attempt()
        assert len(proxy.requests) == count


def test_it_backs_off_as_asked_and_then_gives_up(connect, proxy, refused, pauses):
    proxy.faults = [Canned(429, {"retry-after": "7"}), Canned(502, {"retry-after": "9999"}), Canned(504)]
    with refused("unavailable", "answered 504"):
        connect(proxy.url, retries=2).spaces()
    assert [int(seconds) for seconds in pauses] == [7, 30]


def test_a_silent_server_times_out(connect, proxy, refused):
    proxy.faults = ["stall"]
    with refused("unavailable", "ReadTimeout|timed out"):
        connect(proxy.url, timeout=0.2, retries=0).spaces()


def test_a_redirect_is_not_followed_and_a_stranger_is_not_believed(connect, proxy, refused):
    memory = connect(proxy.url, retries=0)
    proxy.faults = [Canned(307, {"location": f"{proxy.url}/v1/status"}), Canned(200)]
    with refused("invalid", "answered 307"):
        memory.spaces()
    with refused("unavailable", "is it an Annalist server"):
        memory.spaces()
    assert [request.path for request in proxy.requests] == ["/v1/spaces"] * 2


def test_secrets_go_in_headers(connect, proxy):
    proxy.faults = [Canned(200, body=b"{}")]
    connect(proxy.url).import_(b"x", passphrase="é x", identities=["A", "B"], dry_run=True)
    [request] = proxy.requests
    assert request.path == "/v1/import?dryRun=true"
    assert (request.headers["annalist-passphrase"], request.headers["annalist-identities"]) == ("%C3%A9%20x", "A%2CB")


def test_a_cut_export_raises(connect, proxy, name, refused):
    memory = connect(proxy.url)
    memory.space(name).remember("Hi")
    proxy.faults = ["cut"]
    export = memory.export(space=name)
    assert next(export).startswith(b'{"annalist":"archive"')
    with refused("unavailable"):
        list(export)


def test_a_feed_that_is_cut_inside_an_event_resumes(connect, proxy, name, pauses):
    ana = connect(proxy.url, retries=1).space(name)
    texts = [f"{n}\u2028\x85\r\n😀" * 50 for n in range(9)]
    ana.remember_many([{"text": text} for text in texts])
    proxy.faults = ["cut", "cut", "cut"]
    assert [event["payload"]["content"]["text"] for event in ana.events()] == texts
    assert len(pauses) == 3


def test_a_feed_skips_heartbeats_and_raises_a_problem(connect, proxy, refused):
    body = b'id: 1\ndata: {"revision":1}\n\n:\n\nevent: problem\ndata: {"code":"unauthorized","detail":"revoked"}\n\n'
    proxy.faults = [Canned(200, {"content-type": "text/event-stream"}, body)]
    feed = connect(proxy.url).space("ana").events(follow=True)
    assert next(feed) == {"revision": 1}
    with refused("unauthorized", "revoked"):
        next(feed)


def test_a_follower_outlives_a_restart_of_the_server(connect, service, name, refused):
    memory = connect(retries=0)
    ana = memory.space(name)
    ana.remember_many([{"text": "One"}, {"text": "Two"}])
    feed = ana.events(after=1, follow=True)
    assert next(feed)["revision"] == 2
    service.restart()
    connect().space(name).remember_many([{"text": "Three"}, {"text": "Four"}])
    assert revisions(islice(feed, 2)) == [3, 4]

    memory.close()
    assert list(feed) == []
    with refused("unavailable", "the client is closed"):
        ana.list()


def test_closing_an_asynchronous_client_ends_a_waiting_follower(service, name):
    async def story():
        heard = asyncio.Queue()

        async def follow():
            async for event in ana.events(follow=True):
                heard.put_nowait(event)

        async with AsyncClient(service.url, service.token) as memory:
            ana = memory.space(name)
            follower = asyncio.create_task(follow())
            await ana.remember("Hi")
            assert (await heard.get())["revision"] == 1
            assert (await memory.import_(memory.export(space=name)))["skipped"] == 1
        await follower

    asyncio.run(story())
