"""Sends the owner's session to its host, and signs in again when the site has ended it."""

import asyncio
from collections.abc import Iterable

from onefold.crawler.fetch.client import Request, Send
from onefold.crawler.fetch.cookies import Cookie, Jar, overlaid, set_by, tokens_in
from onefold.crawler.fetch.secrets import Secrets
from onefold.crawler.fetch.session.login import FormLogin, FormUnreachableError, LoginError, Session
from onefold.crawler.messages import Response
from onefold.store.reasons import Failure

_TURNED_AWAY = (401, 403, 419, 440)  # Some servers answer 419 or 440 when a session is over.
_MOST_USELESS_SIGN_INS = (
    2  # After so many useless sign-ins in a row, another needs proof that the session is over.
)


class Account:
    """The owner's session on one site, from a cookies.txt or a sign-in.

    A response may renew its tokens, and adds no other cookie.
    """

    def __init__(self, login: FormLogin | None, cookies: Iterable[Cookie], secrets: Secrets) -> None:
        self._login = login
        self._secrets = secrets
        self._from_file = Jar(cookies)
        self._session = Session(Jar(self._from_file)) if self._from_file else None
        self._signing_in = asyncio.Lock()
        self._error: LoginError | None = None
        self._known_good_url: str | None = None  # a page that works while we are signed in
        self._has_signed_in = self._was_served = False
        self._useless_sign_ins = 0
        secrets.add(tokens_in(self._from_file))

    async def visit(self, request: Request, send: Send) -> Response:
        """Raises LoginError if the site refuses the password."""
        try:
            while True:
                async with self._signing_in:
                    session = self._session or await self._sign_in(send)
                response = await self._ask(request, session, send)
                if not self._is_turned_away(response):
                    self._was_served |= request.role == "page" and response.status < 400
                    return response
                async with self._signing_in:
                    if self._session is session:
                        return await self._recover(request, response, session, send)
        except FormUnreachableError as error:
            return _without_form(request, error.response)

    def cookies_for_scripts(self, url: str) -> list[str]:
        """The CSRF cookies, as Set-Cookie lines. A page's scripts are not shown the session itself."""
        held = self._held(url, self._session) if self._session else ()
        lines = [f"{each.name}={each.value}; Path={each.path}" for each in held if each.is_anti_forgery]
        return [line.encode().decode("latin-1") for line in lines]

    def _held(self, url: str, session: Session) -> tuple[Cookie, ...]:
        return overlaid(self._from_file.for_url(url), session.cookies.for_url(url))

    async def _recover(self, request: Request, refusal: Response, session: Session, send: Send) -> Response:
        """Signs in again and repeats the request.

        Other requests wait, so that even a very short session serves this one.
        """
        assert self._login is not None
        # A site may answer a wrong password with a new cookie too.
        may_have_failed = not session.is_confirmed or (self._has_signed_in and not self._was_served)
        if may_have_failed and not await self._has_opened_a_page(send):
            if request.role == "page" and self._login.is_demanded_by(refusal):
                self._session, self._error = None, self._login.refused("the site still asks us to sign in")
                raise self._error
            return refusal
        if self._useless_sign_ins >= _MOST_USELESS_SIGN_INS and await self._is_alive(session, send):
            return refusal
        response = await self._ask(request, await self._sign_in(send), send)
        if self._is_turned_away(response):
            self._useless_sign_ins += 1
        else:
            self._useless_sign_ins, self._known_good_url, self._was_served = 0, request.url, True
        return response

    async def _sign_in(self, send: Send) -> Session:
        assert self._login is not None
        if self._error:
            raise self._error
        self._session = None
        try:
            session = await self._login.sign_in(send)
        except LoginError as error:
            self._error = error
            raise
        self._session, self._has_signed_in = session, True
        self._known_good_url = self._known_good_url or session.landing
        return session

    async def _ask(self, request: Request, session: Session, send: Send) -> Response:
        held = self._held(request.url, session)
        response = await send(request.with_cookies(held))
        tokens = {cookie.name for cookie in held if cookie.is_token}
        renewed = [cookie for cookie in set_by(response) if cookie.name in tokens]
        session.cookies.update(renewed)
        self._secrets.add_passing(tokens_in([*held, *renewed]))
        # The session's cookies are removed from the response, or `Gates` might send them to another host.
        response.headers = [
            (name, value)
            for name, value in response.headers
            if name.lower() != "set-cookie" or value.partition("=")[0].strip() not in tokens
        ]
        if self._known_good_url is None and response.status == 200 and request.role == "page":
            self._known_good_url = None if self._is_turned_away(response) else request.url
        return response

    def _is_turned_away(self, response: Response) -> bool:
        """Whether the response asks us to sign in. Never, if no sign-in form is configured."""
        if self._login is None or self._login.is_only_for_signing_in(response.url):
            return False
        return response.status in _TURNED_AWAY or self._login.may_be_demanded_by(response)

    async def _is_alive(self, session: Session, send: Send) -> bool:
        if self._known_good_url is None:
            return True  # No page has worked yet, so signing in again would not help.
        return not self._is_turned_away(await self._ask(Request(self._known_good_url), session, send))

    async def _has_opened_a_page(self, send: Send) -> bool:
        """Whether the password is known to be right: a page that we were shown is refused to a stranger."""
        return self._known_good_url is not None and self._is_turned_away(
            await send(Request(self._known_good_url))
        )


def _without_form(request: Request, form_page: Response) -> Response:
    cause = form_page.detail or f"it answered {form_page.status}"
    detail = f"the sign-in form could not be fetched: {cause}"
    failure = form_page.failure or Failure.CONNECTION
    return Response(request.url, form_page.time, failure=failure, detail=detail, role=request.role)
