"""Holds the client to the server's own description of itself."""

import inspect
import json
from typing import get_args
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from service import Canned
from typing_extensions import get_type_hints

from annalist import Client, ErrorCode, Space, inputs, results

NOT_FOR_CLIENTS = {"mcp", "metrics", "healthz", "readyz", "openapi"}
# The body's idempotencyKey and the query's `after` do the same.
SAME_AS_A_FIELD = {"Idempotency-Key", "Last-Event-ID"}
RECORDS = {"remember_many": inputs.MemoryInput, "observe": inputs.MessageInput, "retain": inputs.RetentionRule}


@pytest.fixture(scope="module")
def api(service):
    return httpx.get(f"{service.url}/openapi.json").json()


def routes(api):
    for path, methods in api["paths"].items():
        for route in methods.values():
            if route["operationId"] not in NOT_FOR_CLIENTS:
                name = path.split("/")[-1].replace("-", "_").replace("import", "import_")
                yield path, route, getattr(Space if "{space}" in path else Client, name)


def resolved(api, schema):
    return resolved(api, api["components"]["schemas"][schema["$ref"].split("/")[-1]]) if "$ref" in schema else schema


def json_schema(api, holder):
    return resolved(api, holder.get("content", {}).get("application/json", {}).get("schema", {}))


def declared(api, route):
    """A route's inputs, with the fields of a memory, a patch, a message or a rule as `memory.text`."""
    names = {it["name"] for it in route.get("parameters", []) if it["in"] != "path"} - SAME_AS_A_FIELD
    for name, schema in json_schema(api, route.get("requestBody", {})).get("properties", {}).items():
        fields = resolved(api, schema.get("items", schema)).get("properties")
        if fields and name in ("memory", "patch", "memories", "messages", "rules"):
            # A patch declares `key` only to refuse it. A message's `content` takes the place of its `text`.
            names |= {f"{name}.{it}" for it in fields} - {"patch.key", "messages.content"}
        else:
            names.add(name)
    return names


def sent(request):
    names = {*parse_qs(urlsplit(request.path).query), *(it for it in request.headers if it.startswith("annalist-"))}
    for name, value in json.loads(request.body or "{}").items():
        record = value[0] if isinstance(value, list) else value
        names |= {f"{name}.{it}" for it in record} if isinstance(record, dict) else {name}
    return names


def every_argument(method):
    arguments = {}
    for name, parameter in list(inspect.signature(method).parameters.items())[1:]:
        unpacked = parameter.kind is parameter.VAR_KEYWORD
        arguments |= dict.fromkeys(get_type_hints(get_args(parameter.annotation)[0]) if unpacked else [name], "x")
    for name in arguments.keys() & {"memories", "messages", "rules"}:
        arguments[name] = [dict.fromkeys(get_type_hints(RECORDS.get(method.__name__, results.Memory)), "x")]
    return arguments | ({"source": b""} if method is Client.import_ else {})


def test_each_operation_sends_exactly_the_fields_that_the_server_declares(api, proxy, refused):
    with Client(proxy.url, "x") as memory:
        for path, route, method in routes(api):
            proxy.faults = [Canned(400)]
            with refused("invalid", "answered 400"):
                list(method(memory.space("ana") if "{space}" in path else memory, **every_argument(method)))
            request = proxy.requests.pop()
            assert urlsplit(request.path).path == path.format(space="ana")
            assert sent(request) == declared(api, route), path


def test_the_error_codes_are_those_that_the_server_declares(api):
    assert set(get_args(ErrorCode)) == set(api["components"]["schemas"]["Problem"]["properties"]["code"]["enum"])
