"""HTTP to one server, blocking or not. Whatever goes wrong on the way comes out as an `AnnalistError`."""

import asyncio
import math
import random
import re
import time
from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, asynccontextmanager, closing, contextmanager
from itertools import count
from typing import Any, Generic, TypeVar

import httpx

from ._calls import Call
from ._errors import AnnalistError
from ._json import decode

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


class _Rules(Generic[Http]):
    """What the two kinds of connection share: everything but the waiting."""

    def __init__(self, http: type[Http], url: str, token: str, timeout: float, retries: int) -> None:
        if not isinstance(token, str) or not re.fullmatch("[!-~]+", token.strip()):
            raise AnnalistError("invalid", "token: must be a token from `annalist token create`")
        if not isinstance(timeout, int | float) or not timeout > 0:
            raise AnnalistError("invalid", "timeout: must be a positive number of seconds")
        if not isinstance(retries, int) or retries < 0:
            raise AnnalistError("invalid", "retries: must be a whole number, 0 or more")
        self._url, self._timeout, self.retries = _address(url), timeout, retries
        self.http: Http = http(
            base_url=self._url,
            headers={"authorization": f"Bearer {token.strip()}", "content-type": "application/json"},
            follow_redirects=False,
            # Each feed holds a connection, and must not starve the other calls. The server closes an idle one after
            # 5 seconds, and a call that is tried once must not race with that.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=4),
        )

    def pause(self, error: AnnalistError, attempt: int, retries: float) -> float:
        """The seconds to wait before the next attempt. Raises the error if there is to be none."""
        if error.code != "unavailable" or attempt >= retries or self.http.is_closed:
            raise error
        asked = error.__cause__.seconds if isinstance(error.__cause__, _RetryAfter) else 0
        return asked + min(0.2 * 2.0 ** min(attempt, 5), 5) * random.uniform(0.5, 1)

    def _request(self, call: Call) -> httpx.Request:
        if self.http.is_closed:
            raise AnnalistError("unavailable", "the client is closed")
        connect, silence = (None if math.isinf(it) else it for it in (self._timeout, self._timeout + call.patience))
        timeout = httpx.Timeout(silence, connect=connect)
        try:
            return self.http.build_request(
                call.method, call.path, content=call.body, params=call.query, headers=call.headers, timeout=timeout
            )
        except (UnicodeError, httpx.InvalidURL) as cause:
            raise AnnalistError("invalid", f"an option cannot go in a URL: {cause}") from cause

    def _unreachable(self, cause: httpx.RequestError) -> AnnalistError:
        return AnnalistError("unavailable", f"{self._url}: {str(cause) or type(cause).__name__}")

    def _refusal(self, response: httpx.Response) -> AnnalistError:
        status = response.status_code
        match _json_in(response):
            case {"code": code, "detail": str(detail), "status": int()}:
                error = AnnalistError(code, detail)
            case _:
                # A proxy's error page has no code of its own, and is judged by its status.
                message = f"{self._url} answered {status}, and not as Annalist does"
                error = AnnalistError("unavailable" if status >= 500 or status in (408, 429) else "invalid", message)
        if (seconds := response.headers.get("retry-after", "")).isdecimal():
            error.__cause__ = _RetryAfter(min(float(seconds), 30))
        return error

    def _result(self, call: Call, response: httpx.Response) -> Any:
        if not isinstance(answer := _json_in(response), dict):
            raise AnnalistError("unavailable", f"{self._url} did not answer with JSON; is it an Annalist server?")
        return answer.get(call.pick) if call.pick else answer


class Connection(_Rules[httpx.Client]):
    @contextmanager
    def open(self, call: Call) -> Generator[httpx.Response]:
        """Makes one attempt, and gives its answer unread."""
        try:
            with closing(self.http.send(self._request(call), stream=True)) as response:
                if not response.is_success:
                    response.read()
                    raise self._refusal(response)
                yield response
        except httpx.RequestError as cause:
            raise self._unreachable(cause) from cause

    def call(self, call: Call) -> Any:
        for attempt in count():
            try:
                with self.open(call) as response:
                    response.read()
                return self._result(call, response)
            except AnnalistError as error:
                time.sleep(self.pause(error, attempt, 0 if call.once else self.retries))

    def download(self, call: Call) -> Generator[bytes]:
        with self.open(call) as response:
            yield from response.iter_bytes()


class AsyncConnection(_Rules[httpx.AsyncClient]):
    @asynccontextmanager
    async def open(self, call: Call) -> AsyncGenerator[httpx.Response]:
        try:
            async with aclosing(await self.http.send(self._request(call), stream=True)) as response:
                if not response.is_success:
                    await response.aread()
                    raise self._refusal(response)
                yield response
        except httpx.RequestError as cause:
            raise self._unreachable(cause) from cause

    async def call(self, call: Call) -> Any:
        for attempt in count():
            try:
                async with self.open(call) as response:
                    await response.aread()
                return self._result(call, response)
            except AnnalistError as error:
                await asyncio.sleep(self.pause(error, attempt, 0 if call.once else self.retries))

    async def download(self, call: Call) -> AsyncGenerator[bytes]:
        async with self.open(call) as response:
            async for chunk in response.aiter_bytes():
                yield chunk


class _RetryAfter(Exception):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"the server asked for a pause of {seconds:g} seconds")
        self.seconds = seconds


def _address(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except (TypeError, httpx.InvalidURL):
        url = httpx.URL()
    # httpx would send a user and password in place of the token.
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise AnnalistError("invalid", "url: must be an address such as http://127.0.0.1:7410, with no user or query")
    return url


def _json_in(response: httpx.Response) -> Any:
    try:
        return decode(response.text)
    except ValueError:
        return None
