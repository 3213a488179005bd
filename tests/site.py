"""A real HTTP server on loopback, whose pages a test writes in a few lines."""

import random
import threading
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from onefold import clock

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def prose(seed, words=120):
    """Made-up sentences that depend on the seed alone, and share no phrase with another seed's."""
    return _prose(str(seed), words)


@lru_cache(maxsize=8192)
def _prose(seed, words):
    rng = random.Random(seed)
    made = ["".join(rng.choices(_SYLLABLES, k=3)) for _ in range(words)]
    return " ".join(" ".join(made[at : at + 12]).capitalize() + "." for at in range(0, words, 12))


def html(text, *, title=None, heading=None, links=(), head="", footer=""):
    """A page whose main text is `text` (markup) under its heading, with its links in a menu."""
    heading = title if heading is None else heading
    menu = " ".join(f'<a href="{escape(link)}">link</a>' for link in links)
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{title or ""}</title>{head}</head><body>'
        f"<nav>{menu}</nav><main>{f'<h1>{heading}</h1>' if heading else ''}<p>{text}</p></main>"
        f"<footer>{footer}</footer></body></html>"
    )


@dataclass
class Request:
    path: str  # with its query, as sent
    headers: object
    time: float
    body: bytes | None = None  # of a POST


class Site:
    """Serves what was added, then what `handler(request)` returns, then 404.

    A handler returns None, a body, or (status, headers, body). An added body may be a handler too.
    """

    def __init__(self, host="127.0.0.1"):
        self.routes = {}
        self.handler = lambda request: None
        self.log = []
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        self.host = f"{host}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="/"):
        return f"http://{self.host}{path}"

    @property
    def requests(self):
        """The paths asked for, in order."""
        return [request.path for request in self.log]

    @property
    def page_requests(self):
        return [path for path in self.requests if not path.endswith(("/robots.txt", "/sitemap.xml"))]

    def add(self, path, body="", *, status=200, headers=None):
        self.routes[path] = body if callable(body) else (status, headers or {}, body)
        return self.url(path)

    def page(self, path, text=None, *, headers=None, **parts):
        """An HTML page; its text is prose seeded by its path unless given. `parts` are those of `html`."""
        return self.add(path, html(prose(path) if text is None else text, **parts), headers=headers)

    def redirect(self, path, to, status=301):
        return self.add(path, status=status, headers={"Location": to})

    def answer(self, request):
        route = self.routes.get(request.path, self.handler)
        answer = route(request) if callable(route) else route
        if answer is None:
            return 404, {}, "Not found"
        return answer if isinstance(answer, tuple) else (200, {}, answer)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        pass  # a crawler that was killed, or that gave up on a body


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 2**16  # The head and the body then go out in one write.

    def do_POST(self):
        self.do_GET(self.rfile.read(int(self.headers["Content-Length"] or 0)))

    def do_GET(self, sent=None):
        request = Request(self.requestline.split(" ")[1], self.headers, clock.monotonic(), sent)
        self.server.site.log.append(request)
        status, headers, body = self.server.site.answer(request)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        defaults = {"Content-Type": "text/html; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (defaults | headers).items():
            for each in value if isinstance(value, list) else [value]:
                if each is not None:
                    self.send_header(name, each)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
