"""A site with a sign-in form, as the common frameworks write one."""

import gzip
import secrets
import threading
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

from tests.site import html, prose

PASSWORD = "corréct & horse-9"
FORM = """<form action="/search"><input name="q"></form>
<form method="post" action="/register"><input name="user"><input name="mail">
<input type="password" name="word"></form>
<form method="POST" action="/session"><input type="hidden" name="csrf_token" value="{token}">
<input name="user"><input type="password" name="word"><input type="checkbox" name="remember">
<select name="realm"><option>guests<option selected value="staff">Staff</select>
<button name="do" value="in">Sign in</button><button name="do" value="cancel">Cancel</button></form>"""


def cookies_of(request):
    return {name: morsel.value for name, morsel in SimpleCookie(request.headers["Cookie"] or "").items()}


class Members:
    """Pages /0 to /N behind a login. A session serves `lasts` pages; `refusal` is what strangers get."""

    def __init__(self, site, pages=4, lasts=10_000, refusal="redirect"):
        self.site, self.pages, self.lasts, self.refusal = site, pages, lasts, refusal
        self.sessions, self.tokens, self.attempts = {}, [], []
        self.password, self.links = PASSWORD, []
        self._lock = threading.Lock()
        site.handler = self._answer

    def config(self, fields='{ user = "ann" }', url="/login"):
        return f"""
            [crawl.hosts."{self.site.url("")}".login]
            url = "{self.site.url(url)}"
            fields = {fields}
            fields_env = {{ word = "TEST_PASSWORD" }}
        """

    def token(self):
        self.tokens.append(secrets.token_hex(12) + "a1")
        return self.tokens[-1]

    def new_session(self):
        session = self.token()
        self.sessions[session] = self.lasts
        return session

    def form(self, status=200):
        token = self.token()
        return (
            status,
            {"Set-Cookie": f"csrf={token}; Path=/"},
            html(FORM.format(token=token), title="Sign in"),
        )

    def _answer(self, request):
        with self._lock:
            if request.path.startswith("/login"):
                return self.form()
            if request.path == "/session":
                return self._sign_in(request)
            if request.path in ("/robots.txt", "/sitemap.xml"):
                return None
            session = cookies_of(request).get("sid")
            if self.sessions.get(session, 0) <= 0 or request.path.startswith("/admin"):
                return self._refuse(request)
            self.sessions[session] -= 1
            return self._page(request, session)

    def _sign_in(self, request):
        fields = dict(parse_qsl(request.body.decode()))
        self.attempts.append(fields)
        if fields.get("csrf_token") != cookies_of(request).get("csrf"):
            return 403, {}, ""
        if (fields.get("user"), fields.get("word")) != ("ann", self.password):
            return self.form()
        return 303, {"Location": "/welcome", "Set-Cookie": f"sid={self.new_session()}; HttpOnly"}, ""

    def _refuse(self, request):
        if self.refusal == "redirect":
            return 302, {"Location": f"/login?next={request.path}"}, ""
        if isinstance(self.refusal, tuple):
            return self.refusal
        return self.form() if self.refusal == "form" else (self.refusal, {}, "")

    def _page(self, request, session):
        head = (
            f'<meta content="{self.token()}" name="csrf-token"><script>var app = '
            f'{{csrfToken: "{self.token()}", id: "{session}"}}</script>'
        )
        footer = (
            f'<form><input type="hidden" name="authenticity_token" value="{self.token()}"></form>{session}'
        )
        links = [*(f"/{number}" for number in range(self.pages)), *self.links]
        body = html(prose(request.path), title=request.path, head=head, footer=footer, links=links)
        return 200, {"Content-Encoding": "gzip", "X-Session": session}, gzip.compress(body.encode())
