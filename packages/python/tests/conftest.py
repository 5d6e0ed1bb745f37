import asyncio
import inspect
import os
import uuid
from contextlib import ExitStack, contextmanager

import pytest
from service import Proxy, Service

from annalist import AnnalistError, AsyncClient, AsyncSpace, Client

os.environ["no_proxy"] = "127.0.0.1"
# The frameworks would otherwise send traces to their makers.
os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING_V2="false", LANGSMITH_TRACING="false")


class Awaited:
    """Gives an asynchronous client the blocking one's interface, so that one suite tests both."""

    def __init__(self, loop, target):
        self.loop, self.target = loop, target

    def __getattr__(self, name):
        member = getattr(self.target, "aclose" if name == "close" else name)
        return (lambda *args, **options: self.settle(member(*args, **options))) if callable(member) else member

    def __iter__(self):
        return self

    def __next__(self):
        try:
            return self.settle(anext(self.target))
        except StopAsyncIteration:
            raise StopIteration from None

    def settle(self, result):
        if isinstance(result, AsyncSpace) or inspect.isasyncgen(result):
            return Awaited(self.loop, result)
        return self.loop.run_until_complete(result)


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    service = Service(tmp_path_factory.mktemp("service"))
    yield service
    service.stop()


@pytest.fixture
def proxy(service):
    with Proxy(service.url) as proxy:
        yield proxy
        proxy.shutdown()


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request, service):
    loop = asyncio.new_event_loop()

    def connect(url=service.url, token=service.token, **options):
        blocking = request.param == "blocking"
        client = Client(url, token, **options) if blocking else Awaited(loop, AsyncClient(url, token, **options))
        stack.callback(client.close)
        return client

    with ExitStack() as stack:
        stack.callback(loop.close)
        stack.callback(lambda: loop.run_until_complete(loop.shutdown_asyncgens()))
        yield connect


@pytest.fixture
def memory(connect):
    return connect()


@pytest.fixture
def name():
    return f"test:{uuid.uuid4()}"


@pytest.fixture
def ana(memory, name):
    return memory.space(name)


@pytest.fixture
def runner():
    with asyncio.Runner() as runner:
        yield runner


@pytest.fixture
def client(service):
    with Client(service.url, service.token) as client:
        yield client


@pytest.fixture
def async_client(service, runner):
    client = AsyncClient(service.url, service.token)
    yield client
    runner.run(client.aclose())


@pytest.fixture
def space(client, name):
    return client.space(name)


@pytest.fixture
def refused():
    @contextmanager
    def refused(code, match=None):
        with pytest.raises(AnnalistError, match=match) as caught:
            yield
        assert caught.value.code == code

    return refused
