"""The server's MCP tools, as the SDK's. Its endpoint keeps no session, so each call is one plain request."""

import json
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, overload

from agents import FunctionTool, Tool

from .._calls import Call
from .._errors import AnnalistError
from .._integration.bridge import arun, run
from .._integration.checks import checked_space
from .._json import encode
from .._space import AsyncSpace, Space


@overload
def memory_tools(space: Space) -> list[Tool]: ...
@overload
def memory_tools(space: AsyncSpace) -> Coroutine[Any, Any, list[Tool]]: ...
def memory_tools(space: Space | AsyncSpace) -> list[Tool] | Coroutine[Any, Any, list[Tool]]:
    """Tools with which a model keeps its own memory. They reach only this space, and none of them erases.

    It asks the server which tools the token may use, so with an `AsyncSpace` it is awaited.

        Agent(name="Assistant", tools=memory_tools(ana))
    """

    async def fetch(source: AsyncSpace) -> list[Tool]:
        return [_tool_of(space, offered) for offered in (await _ask(source, "tools/list", {}))["tools"]]

    return fetch(space) if isinstance(space, AsyncSpace) else run(checked_space(space), fetch)


def _tool_of(space: Space | AsyncSpace, offered: dict[str, Any]) -> FunctionTool:
    # A tool call has no idempotency key, so one that writes is not tried again.
    once = not offered["annotations"].get("readOnlyHint")

    async def invoke(_: object, arguments: str) -> Any:
        """A failure is a result too, so that the model reads what was wrong."""
        try:
            params = {"name": offered["name"], "arguments": _parsed(arguments)}
            return (await arun(space, _ask, "tools/call", params, once))["content"][0]["text"]
        except AnnalistError as error:
            return f"{error.code}: {error}"

    # OpenAI's strict mode refuses a schema with optional fields.
    schema = offered["inputSchema"]
    return FunctionTool(offered["name"], offered["description"], schema, invoke, strict_json_schema=False)


def _parsed(arguments: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(fields := json.loads(arguments or "{}"), dict):
            return fields
    raise AnnalistError("invalid", "the arguments must be a JSON object")


async def _ask(space: AsyncSpace, method: str, params: dict[str, Any], once: bool = False) -> Any:
    body = encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    headers = {"accept": "application/json, text/event-stream"}
    answer = await space._connection.call(Call("POST", "/v1/mcp", body, {"space": space.name}, headers, once))
    if "error" in answer:
        raise AnnalistError("invalid", answer["error"]["message"])
    return answer["result"]
