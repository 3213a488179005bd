"""Holds each request of a page until we answer it.

This speaks Chromium's own protocol. Playwright's routes never see the second hop of a redirect, and a
module or a script must know the address that it really came from.
"""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from playwright.async_api import CDPSession, Error, Page

from onefold.crawler.render.resources import Resource


class BrowserRequest(NamedTuple):
    url: str  # with its fragment
    method: str
    headers: dict[str, str]  # their names in lower case
    body: bytes | None
    kind: str  # Chromium's name for it, such as Document, Script or Fetch
    is_in_main_frame: bool


RequestHandler = Callable[[BrowserRequest, Callable[[Resource | None], Awaitable[None]]], Awaitable[None]]
"""A handler is given a request and a function to reply with. Replying None refuses the request."""


class Interception:
    def __init__(self, answer: RequestHandler) -> None:
        self.tasks: set[asyncio.Task[None]] = set()
        self._answer = answer
        # A body is copied several times on its way to the browser, so only one is sent at a time.
        self._handing_over = asyncio.Lock()

    async def start(self, page: Page) -> None:
        session = await page.context.new_cdp_session(page)
        main_frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        session.on("Fetch.requestPaused", lambda event: self._take(session, event, main_frame))
        await session.send("Fetch.enable")

    def _take(self, session: CDPSession, event: dict[str, Any], main_frame: str) -> None:
        request = event["request"]
        parts = [b64decode(entry.get("bytes", "")) for entry in request.get("postDataEntries", ())]
        asked = BrowserRequest(
            request["url"] + request.get("urlFragment", ""),
            request["method"],
            {name.lower(): value for name, value in request["headers"].items()},
            b"".join(parts) if request["method"] == "POST" else None,
            event["resourceType"],
            event["frameId"] == main_frame,
        )

        async def answer() -> None:
            await self._answer(asked, lambda resource: self._reply(session, event["requestId"], resource))

        self.tasks.add(task := asyncio.create_task(answer()))
        task.add_done_callback(self.tasks.discard)

    async def _reply(self, session: CDPSession, request: str, resource: Resource | None) -> None:
        with suppress(Error):  # The page may have been closed meanwhile.
            if resource is None or not resource.status:
                await session.send(
                    "Fetch.failRequest", {"requestId": request, "errorReason": "BlockedByClient"}
                )
                return
            head = "\0".join(f"{name}: {value}" for name, value in resource.headers)
            async with self._handing_over:
                answer = {
                    "requestId": request,
                    "responseCode": resource.status,
                    # Without a phrase, Chromium rejects a status that it does not know.
                    "responsePhrase": "-",
                    "binaryResponseHeaders": b64encode(head.encode("latin-1", "replace")).decode(),
                    "body": b64encode(resource.body).decode(),
                }
                await session.send("Fetch.fulfillRequest", answer)
