"""Talks to an index of OpenSearch or Elasticsearch, through the part of the REST API that both have."""

import base64
import random
import re
import time
from collections.abc import Iterator, Mapping
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import quote
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, Request

import msgspec
from yarl import URL

from onefold.store.errors import OnefoldError, UsageError

USER, PASSWORD, API_KEY = "ONEFOLD_PUBLISH_USER", "ONEFOLD_PUBLISH_PASSWORD", "ONEFOLD_PUBLISH_API_KEY"

_NAME = re.compile(r'[^-_+.\\/*?"<>|\s,#:][^\\/*?"<>|\s,#:]*')
_BUSY = (429, 502, 503, 504)
_TRIES = 9
_TIMEOUT_SECONDS = 120
_EXAMPLE = "as in http://localhost:9200/pages"


class BulkAction(NamedTuple):
    url: str
    lines: bytes  # as the bulk API takes them


class Reply(NamedTuple):
    status: int
    body: dict[str, Any]


class RemoteIndex:
    def __init__(self, address: str, environ: Mapping[str, str], *, first_pause: float = 0.25) -> None:
        self.url = _index_url(address)
        self._headers = _authorization(environ)
        self._first_pause = first_pause
        # This opener follows no redirect, so the credentials go nowhere else.
        self._opener = OpenerDirector()
        self._opener.add_handler(HTTPHandler())
        self._opener.add_handler(HTTPSHandler())

    def call(self, method: str, path: str = "", body: object = None, *, allow: int = 200) -> Reply:
        """Waits while the server is busy. Any status but 200 and `allow` is an error."""
        for _ in self._tries():
            if (reply := self._send(method, path, body)).status not in _BUSY:
                break
        if reply.status in (401, 403):
            raise OnefoldError(
                f"{self.url} refused access ({_cause(reply)}). Set {USER} and {PASSWORD}, or {API_KEY}, "
                "for an account that may create, manage and write to the index."
            )
        if reply.status not in (200, allow):
            raise OnefoldError(f"{self.url} answered {_cause(reply)}. Mend that, and publish again to go on.")
        return reply

    def bulk(self, actions: list[BulkAction]) -> dict[str, str]:
        """Sends the actions, and returns the cause for each URL that failed.

        Single items can fail in a request that succeeds.
        """
        failures: dict[str, str] = {}
        for _ in self._tries():
            results = list(zip(actions, self._results(actions), strict=True))
            for action, result in results:
                failures.pop(action.url, None)
                if "error" in result.body:  # Deleting what is not there gives 404 and no error.
                    failures[action.url] = _cause(result)
            if not (actions := [action for action, result in results if result.status in _BUSY]):
                return failures
        raise OnefoldError(
            f"{self.url} stays busy ({failures[actions[0].url]}). Publish again later to go on."
        )

    def _results(self, actions: list[BulkAction]) -> list[Reply]:
        reply = self.call("POST", "/_bulk", b"".join(action.lines for action in actions), allow=413)
        if reply.status == 413:
            if half := len(actions) // 2:
                return self._results(actions[:half]) + self._results(actions[half:])
            return [Reply(413, {"error": "the page is larger than the server takes"})]
        results = [result for item in reply.body.get("items", ()) for result in item.values()]
        if len(results) != len(actions):
            raise self._not_a_search_server()
        return [Reply(result["status"], result) for result in results]

    def _tries(self) -> Iterator[None]:
        """Yields once for each try, with the randomised exponential backoff that the bulk API asks for."""
        yield
        for attempt in range(_TRIES - 1):
            time.sleep(self._first_pause * 2**attempt * random.uniform(0.5, 1))
            yield

    def _send(self, method: str, path: str, body: object) -> Reply:
        kind = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        data = body if body is None or isinstance(body, bytes) else msgspec.json.encode(body)
        request = Request(self.url + path, data, self._headers | {"Content-Type": kind}, method=method)
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                status, text = response.status, response.read()
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise OnefoldError(
                f"Cannot reach {self.url} ({cause}). Check the address, and publish again to go on."
            ) from error
        try:
            return Reply(status, msgspec.json.decode(text, type=dict[str, Any]))
        except msgspec.DecodeError:
            if status == 200:
                raise self._not_a_search_server() from None
            return Reply(status, {})  # It may be a proxy's error page.

    def _not_a_search_server(self) -> OnefoldError:
        return OnefoldError(
            f"{self.url} does not answer as OpenSearch or Elasticsearch does. Check the address."
        )


def _index_url(address: str) -> str:
    if "@" in address:
        raise UsageError(f"Keep credentials out of the address. Set {USER} and {PASSWORD}, or {API_KEY}.")
    try:
        url = URL(address.rstrip("/"))
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or url.query or url.fragment or not url.name:
        raise UsageError(f"Give the server and the name of the index, {_EXAMPLE}.")
    if not _NAME.fullmatch(url.name) or url.name != url.name.lower():
        raise UsageError(f"{quote(url.name)} cannot name an index. Use lower-case letters, {_EXAMPLE}.")
    return str(url)


def _authorization(environ: Mapping[str, str]) -> dict[str, str]:
    if key := environ.get(API_KEY, "").strip():
        if not (key.isascii() and key.isprintable()):
            raise UsageError(f"{API_KEY} must hold the key in its encoded form, on one line.")
        return {"Authorization": f"ApiKey {key}"}
    if (USER in environ) != (PASSWORD in environ):
        raise UsageError(f"Set both {USER} and {PASSWORD}, or neither.")
    if USER not in environ:
        return {}
    pair = f"{environ[USER]}:{environ[PASSWORD]}".encode(errors="surrogateescape")
    return {"Authorization": f"Basic {base64.b64encode(pair).decode()}"}


def _cause(reply: Reply) -> str:
    error = reply.body.get("error", "")
    said = f"{error.get('type')}: {error.get('reason')}" if isinstance(error, dict) else str(error)
    return f"HTTP {reply.status}, {said[:300]}" if said else f"HTTP {reply.status}"
