"""Bounds on what clients can make the server hold. They act before an upload is taken in."""

import asyncio

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_UPLOAD_BYTES = 100 * 10**6
_MOST_BODY_BYTES = MOST_UPLOAD_BYTES + 10**7  # the form's other fields
_SECONDS_OF_SILENCE = 30  # a client that stalls would keep its place in the queue for ever
TOO_LARGE = f"the upload is over the limit of {MOST_UPLOAD_BYTES // 10**6} MB."


class Limits:
    def __init__(self, app: ASGIApp, queue: int) -> None:
        self._app, self._free = app, queue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self._app(scope, receive, send)
        elif int(Headers(scope=scope).get("content-length", 0)) > _MOST_BODY_BYTES:
            await JSONResponse({"detail": TOO_LARGE}, 413)(scope, receive, send)
        elif not self._free:
            await JSONResponse({"detail": "the queue is full."}, 503, {"Retry-After": "1"})(scope, receive, send)
        else:
            self._free -= 1
            try:
                await self._app(scope, _bounded(receive), send)
            finally:
                self._free += 1


def _bounded(receive: Receive) -> Receive:
    """A chunked body has no length to judge it by."""
    size, is_whole = 0, False

    async def bounded() -> Message:
        nonlocal size, is_whole
        try:
            async with asyncio.timeout(None if is_whole else _SECONDS_OF_SILENCE):
                message = await receive()
        except TimeoutError as error:
            raise HTTPException(408, f"the upload stalled for {_SECONDS_OF_SILENCE} seconds.") from error
        size, is_whole = size + len(message.get("body", b"")), not message.get("more_body")
        if size > _MOST_BODY_BYTES:
            raise HTTPException(413, TOO_LARGE)
        return message

    return bounded
