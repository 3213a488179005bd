"""Signs in through a form, once, and says what went wrong if that fails."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from onefold.crawler.fetch.client import Request, Send, content_of, location_of
from onefold.crawler.fetch.cookies import Jar, set_by, tokens_in
from onefold.crawler.fetch.secrets import Secrets, is_token
from onefold.crawler.fetch.session.forms import Form, forms_in, password_forms
from onefold.crawler.fetch.session.submission import submission_of
from onefold.crawler.messages import Response
from onefold.dedup.urls.keys import origin_of, path_of, resolve
from onefold.dedup.urls.parameters import base_of, params_of
from onefold.store.errors import OnefoldError

_REDIRECTS = 10
_PAGE_NAME = re.compile(r"(?:[A-Za-z][A-Za-z:/._-]{0,30})?")
_USE_COOKIES = "sign in with a browser and give its cookies.txt as cookies_file"
_ABOUT_SIGNING_IN = re.compile(
    r"(?<![a-z])(?:(?:log|sign)[_-]?(?:in|on)|sso|saml2?|o?auth2?|authori[sz]e|authenticate|session|expired|timeout)"
    r"(?![a-z])",
    re.IGNORECASE,
)
_ASSERTIONS = ("SAMLResponse", "id_token", "wresult")  # of SAML, OpenID Connect and WS-Federation
_SECOND_FACTOR = re.compile(
    r"(?<![a-z])(?:t?otp|2fa|mfa)|two.?factor|one.?time|(?:verification|authenticator).?code", re.IGNORECASE
)
_FORWARD = re.compile(
    rb"(?:;\s*url\s*=|location(?:\.href)?\s*=|location\.(?:replace|assign)\()\s*[\"']?([^\"'\s<>]+)",
    re.IGNORECASE,
)
_FORWARD_BYTES = 1024  # A page that does nothing but forward is no longer than this.


class LoginError(OnefoldError):
    """Signing in failed. That ends the crawl, since another try could lock the account."""


class FormUnreachableError(Exception):
    """The form could not be fetched, so nothing was tried."""

    def __init__(self, response: Response) -> None:
        self.response = response


@dataclass(frozen=True, slots=True)
class Session:
    cookies: Jar
    is_confirmed: bool = True  # the site answered the password with a cookie
    landing: str | None = None  # the page that it showed then


class FormLogin:
    def __init__(
        self, host: str, url: str, fields: Mapping[str, str], origins: list[str], secrets: Secrets
    ) -> None:
        self.url = url
        self._table = f'[crawl.hosts."{host}".login]'
        self._fields = fields
        self._given_before: set[str] = set()  # the fields that a page before the password's asks for
        self._trusted = {*origins, origin_of(url), origin_of(url).replace("http:", "https:", 1)}
        self._secrets = secrets
        self._addresses = {_address_of(url)}

    def is_only_for_signing_in(self, url: str) -> bool:
        """Whether a URL is the sign-in page.

        A front page with the form does not count, since members see more there.
        """
        return path_of(url) != "/" and self._is_at(url)

    def _is_at(self, url: str) -> bool:
        path, params = _address_of(url)
        return any(path == known and params >= needed for known, needed in self._addresses)

    def is_demanded_by(self, response: Response) -> bool:
        """Whether a response leads to the form, or shows it."""
        if (target := _forward_of(response)) and self._is_at(target):
            return True
        return response.status < 500 and self._form_in(response) is not None

    def may_be_demanded_by(self, response: Response) -> bool:
        """Like `is_demanded_by`, but also true for a redirect to a page such as /session/expired."""
        target = None if response.status in (301, 308) else _forward_of(response)
        is_on_the_way = target is not None and _ABOUT_SIGNING_IN.search(base_of(target)) is not None
        return is_on_the_way or self.is_demanded_by(response)

    async def sign_in(self, send: Send) -> Session:
        jar = Jar()
        page, way = await self._follow(Request(self.url), jar, send)
        if self._form_in(page) is None and (form := self._name_form_in(page)):
            self._given_before = form.names.intersection(self._fields)
            page, _ = await self._submit(form, page, jar, send)
        if page.failure or page.status >= 500:
            raise FormUnreachableError(page)
        if (form := self._form_in(page)) is None:
            raise self._why_no_form(page)
        self._addresses.update(map(_address_of, way))
        before = {(cookie.name, cookie.value) for cookie in jar}
        landing, hops = await self._submit(form, page, jar, send)
        if not hops and (landing.failure or landing.status >= 400):
            raise self.refused(landing.detail or f"it answered {landing.status}")
        if self._form_in(landing) or (self._given_before and self._name_form_in(landing)):
            raise self.refused("it showed the form again")
        for form in forms_in(landing):
            if any(map(_SECOND_FACTOR.search, form.typed)):
                raise self._error(f"it asks for a second factor. Instead of a login, {_USE_COOKIES}")
            if form.names.intersection(_ASSERTIONS):  # A browser's script would submit this form at once.
                landing, hops = await self._submit(form, landing, jar, send)
                break
        is_confirmed = any((cookie.name, cookie.value) not in before for cookie in jar)
        return Session(jar, is_confirmed, landing.url if hops and landing.status == 200 else None)

    async def _submit(self, form: Form, page: Response, jar: Jar, send: Send) -> tuple[Response, list[str]]:
        (action, method, _), content_type, body = submission_of(form, self._fields)
        if method != "post" or action is None:
            raise self._error(f"its form is sent by a script. Name a plain form's page, or {_USE_COOKIES}")
        if origin_of(action) not in self._trusted:
            raise self._error(
                f"its form would send the password to {origin_of(action)}. "
                f"Set url in {self._table} to the form's page there, or {_USE_COOKIES}"
            )
        self._secrets.add_passing(value for each in form.controls for value in each.values if is_token(value))
        headers = {"Content-Type": content_type, "Origin": origin_of(page.url), "Referer": page.url}
        return await self._follow(Request(action, headers=headers, body=body), jar, send)

    def refused(self, sign: str) -> LoginError:
        return self._error(f"{sign}. Check the user name and password that {self._table} names")

    def _error(self, problem: str) -> LoginError:
        return LoginError(self._secrets.redacted(f"Could not sign in at {self.url}: {problem}."))

    async def _follow(self, request: Request, jar: Jar, send: Send) -> tuple[Response, list[str]]:
        """The response at the end of a request's redirects, and where they led."""
        hops: list[str] = []
        while True:
            response = await send(request.with_cookies(jar.for_url(request.url)))
            issued, target = set_by(response), location_of(response)
            self._secrets.add_passing(tokens_in(issued))
            # From the landing page only tokens are kept, since it may set cookies such as "recently viewed".
            is_landing = bool(hops) and not target and self._form_in(response) is None
            jar.update(cookie for cookie in issued if cookie.is_token or not is_landing)
            if not target or len(hops) == _REDIRECTS:
                return response, hops
            hops.append(target)
            posts_again = response.status in (307, 308) and origin_of(target) in self._trusted
            request = request._replace(url=target) if posts_again else Request(target)

    def _form_in(self, response: Response) -> Form | None:
        """Finds the sign-in form.

        Of several it takes the shortest, since a form to register asks for more.
        """
        needed = self._fields.keys() - self._given_before
        forms = [form for form in password_forms(response) if form.names >= needed]
        return min(forms, key=lambda form: len(form.typed), default=None)

    def _name_form_in(self, page: Response) -> Form | None:
        """Finds a form that asks for the user name before the password.

        Its action tells it from a newsletter's.
        """
        for form in forms_in(page):
            asks_for_name = form.typed and set(form.typed) < self._fields.keys() and not form.passwords
            action = submission_of(form, self._fields).target.action
            is_to_sign_in = action and _ABOUT_SIGNING_IN.search(path_of(action))
            if asks_for_name and is_to_sign_in:
                return form
        return None

    def _why_no_form(self, page: Response) -> LoginError:
        if page.status == 200 and (forms := password_forms(page)):
            form = min(forms, key=lambda form: len(form.typed))
            missing = ", ".join(name for name in self._fields if name not in form.names | self._given_before)
            return self._error(
                f"its form has no field {missing}. Name its fields in {self._table}: {_shown(form.typed)}"
            )
        if self._given_before:
            return self.refused("it asked for no password after the name")
        if page.status != 200:
            return self._error(f"it answered {page.status}. Check url in {self._table}")
        return self._error(f"it has no form with a password. Check url in {self._table}, or {_USE_COOKIES}")


def _forward_of(response: Response) -> str | None:
    """Where a redirect leads, or a page that is nothing but a refresh or a script that forwards."""
    is_page = response.status == 200 and response.role == "page"
    if not is_page or len(response.body) > _FORWARD_BYTES:
        return location_of(response)
    found = _FORWARD.search(content_of(response, _FORWARD_BYTES))
    return resolve(response.url, found[1].decode(errors="replace")) if found else None


def _address_of(url: str) -> tuple[str, frozenset[tuple[str, str]]]:
    """A URL's host and path, and the parameters that name a page, as in index.php?do=login."""
    naming = frozenset(param for param in params_of(url) if _PAGE_NAME.fullmatch(unquote(param[1])))
    return base_of(url).partition("://")[2].rstrip("/"), naming


def _shown(names: list[str]) -> str:
    return ", ".join(repr(name[:60]) for name in names[:10])
