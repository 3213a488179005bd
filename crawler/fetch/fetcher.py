"""Fetches a URL as the site's owner would have us: signed in, past its gates, and with no secret kept."""

import os
from collections.abc import Awaitable, Callable

from onefold.crawler.content.envelope import values_of
from onefold.crawler.fetch.access import Access, origins_for_secrets
from onefold.crawler.fetch.client import Carry, Client, Request, Send
from onefold.crawler.fetch.cookies import set_by, tokens_in
from onefold.crawler.fetch.session.accounts import Account
from onefold.crawler.fetch.session.cookie_file import read_cookie_file
from onefold.crawler.fetch.session.gates import Gates
from onefold.crawler.fetch.session.login import FormLogin
from onefold.crawler.messages import Response
from onefold.crawler.settings import CrawlSettings, HostAccess
from onefold.dedup.urls.keys import origin_of, parse_url, without_route
from onefold.store.records import Role

Pause = Callable[[str], Awaitable[None]]
"""Waits until a URL's host may be asked once more."""


def check_secrets(settings: CrawlSettings) -> None:
    """Raises if a variable or a cookies file that the settings name is missing or unusable."""
    access = Access(settings, os.environ)
    for host, entry in settings.hosts.items():
        _account_of(host, entry, access)


def _account_of(host: str, entry: HostAccess, access: Access) -> Account | None:
    if not (entry.login or entry.cookies_file):
        return None
    origins, login = origins_for_secrets(host), None
    if entry.login:
        hidden = {name: access.secret(host, env) for name, env in entry.login.fields_env.items()}
        url = without_route(parse_url(entry.login.url))
        login = FormLogin(host, url, entry.login.fields | hidden, origins, access.secrets)
    cookies = read_cookie_file(entry.cookies_file, origins[0]) if entry.cookies_file else []
    return Account(login, cookies, access.secrets)


class Fetcher:
    """Follows no redirect and retries no failure: those are the spider's decisions.

    It raises only LoginError. Whatever else happens is part of a Response.
    """

    def __init__(self, settings: CrawlSettings, may_be_private: Callable[[str], bool], carry: Carry) -> None:
        self._body_bytes = settings.limits.body_bytes
        self._access = Access(settings, os.environ)
        self._renders = settings.render
        self._gates = Gates()
        self._accounts: dict[str, Account] = {}  # by origin
        self._served_by: dict[str, str] = {}  # the origin of a sign-in form, and the one that it is for
        for host, entry in settings.hosts.items():
            if account := _account_of(host, entry, self._access):
                self._accounts |= dict.fromkeys(origins_for_secrets(host), account)
            if entry.login:
                self._served_by[origin_of(parse_url(entry.login.url))] = origins_for_secrets(host)[0]

        def is_allowed(url: str) -> bool:
            served = self._served_by.get(origin_of(url)) if self._served_by else None
            return may_be_private(url) or (served is not None and may_be_private(f"{served}/"))

        self._client = Client(settings, self._access, is_allowed, carry)

    def has_credentials(self, url: str) -> bool:
        return self._access.has_credentials(url)

    async def fetch(
        self,
        url: str,
        *,
        role: Role = "page",
        etag: str | None = None,
        last_modified: str | None = None,
        first_bytes: int | None = None,
        referrer: str = "",
        pause: Pause | None = None,
    ) -> Response:
        """With `first_bytes`, a longer body is cut there and is no failure.

        A login or a gate may take further requests, and `pause` is awaited before each of those.
        """
        stated = (("If-None-Match", etag), ("If-Modified-Since", last_modified))
        headers = {name: value for name, value in stated if value and value.isascii() and value.isprintable()}
        request = Request(
            without_route(url), role, headers, first_bytes=first_bytes, is_content=not first_bytes
        )
        response = await self.load(request, referrer, pause)
        self.redact(response)
        return response

    async def load(self, request: Request, referrer: str = "", pause: Pause | None = None) -> Response:
        """As `fetch`, for a response that will not be stored: its body may still hold secrets."""
        send = self._sender(request, pause)
        # A gate that keeps us from robots.txt is not worth a second request. And the cookie that opens
        # one may be a session's, which must not follow an old link to plain http.
        skips_gates = request.first_bytes or origin_of(request.url) in self._access.withheld_from
        response = await (send(request) if skips_gates else self._gates.visit(request, send, referrer))
        response.with_credentials = self._access.has_credentials(request.url)
        if response.with_credentials:
            self._access.secrets.add_passing(tokens_in(set_by(response)))
        if self._renders:
            account = self._accounts.get(origin_of(request.url))
            held = account.cookies_for_scripts(request.url) if account else []
            response.cookies = [*held, *values_of(response.headers, "set-cookie")]
        response.headers = self._access.kept_headers(response.headers)
        self._access.secrets.redact_head(response)
        return response

    def redact(self, response: Response) -> None:
        if response.with_credentials:
            self._access.secrets.redact_head(response)
            self._access.secrets.redact_body(response, self._body_bytes)

    def worth_asking_again(self) -> list[str]:
        """The URLs that turned us away before the site had given out the cookie that may open them."""
        return self._gates.worth_asking_again()

    def _sender(self, first: Request, pause: Pause | None) -> Send:
        is_first = True

        async def paced(request: Request) -> Response:
            nonlocal is_first
            if pause and not is_first:
                await pause(request.url)
            is_first = False
            return await self._client.send(request)

        account = self._accounts.get(origin_of(first.url)) if self._accounts else None
        return (lambda request: account.visit(request, paced)) if account else paced
