"""Pages that show their text only if their requests go as they would in a browser on its own."""

import base64
import hashlib
import json

import pytest

from onefold import Onefold
from tests.crawler.render.apps import SCRIPT, shell, showing
from tests.site import prose

pytestmark = pytest.mark.usefixtures("chromium")

SHOW = ".then(r => r.text()).then(show)"
ECHO = "{headers: {'X-XSRF-TOKEN': document.cookie.match(/XSRF-TOKEN=(\\w+)/)[1]}}"
PERSISTED = {"operationName": "Page", "extensions": {"persistedQuery": {"version": 1, "sha256Hash": "ab"}}}


def text(word):
    return f"<p>{word} {prose(word)}</p>"


def post(path, sent):
    options = {"method": "POST", "headers": {"Content-Type": "application/json"}, "body": json.dumps(sent)}
    return f"fetch('{path}', {json.dumps(options)})"


def pages_that_load(site, other):
    """By the word that each shows."""
    style = "#app { --word: sheet }"
    digest = base64.b64encode(hashlib.sha384(style.encode()).digest()).decode()
    site.add("/style.css", style, headers={"Content-Type": "text/css"})
    for word in ("preload", "worker", "landed"):
        site.add(f"/data/{word}", text(word))
    site.redirect("/lib.js", "/v2/lib.js", 302)
    site.add("/v2/lib.js", "export {default} from './part.js'", headers=SCRIPT)
    site.add("/v2/part.js", f"export default '{text('relative')}'", headers=SCRIPT)
    site.add("/work.js", "fetch('/data/worker').then(r => r.text()).then(postMessage)", headers=SCRIPT)
    site.redirect("/latest", "/data/index")
    site.add("/data/index", "landed")
    site.add("/commented", lambda request: text("commented") if request.body else None)
    site.add("/posts-only", lambda request: text("retried") if request.body else None)
    site.handler = lambda request: text("persisted") if request.path.startswith("/graphql?") else None
    site.add("/token", status=204, headers={"Set-Cookie": ["XSRF-TOKEN=t0k3n", "session=s; HttpOnly"]})
    site.add("/guarded", lambda request: text("echoed") if is_echoed(request) else (419, {}, ""))
    other.add("/open", text("shared"), headers={"Access-Control-Allow-Origin": "*"})
    site.add("/counted", text("counted"), headers={"Content-Range": "items 0-9/50", "ETag": "a"})
    has_headers = "['content-range', 'etag', 'content-length'].every(name => r.headers.has(name))"
    return {
        "counted": shell(f"fetch('/counted').then(r => {has_headers} && r.text()).then(show)"),
        "pictured": shell(
            f"Object.assign(new Image, {{src: '/a.png', onload: () => show('{text('pictured')}')}})"
        ),
        "framed": shell("") + f"<iframe src=/robots.txt onload=\"show('{text('framed')}')\"></iframe>",
        "preload": shell(
            f"fetch('/data/preload'){SHOW}", "<link rel=preload as=fetch crossorigin href=/data/preload>"
        ),
        "relative": shell("import('/lib.js').then(module => show(module.default))"),
        "sheet": shell(
            "const link = Object.assign(document.createElement('link'), "
            f"{{rel: 'stylesheet', href: '/style.css', integrity: 'sha384-{digest}'}});"
            f"link.onload = () => show(getComputedStyle(app).getPropertyValue('--word') + '{text('')}');"
            "document.head.append(link)"
        ),
        "worker": shell("new Worker('/work.js').onmessage = event => show(event.data)"),
        "landed": shell(f"fetch('/latest').then(async r => fetch(new URL(await r.text(), r.url))){SHOW}"),
        "commented": shell(post("/commented", {"query": "#graphql\n query { page }"}) + SHOW),
        "persisted": shell(post("/graphql", PERSISTED) + SHOW),
        "retried": shell(
            f"{post('/posts-only', PERSISTED)}.then(r => r.json()).then(answer => answer.errors[0].message "
            f"== 'PersistedQueryNotFound' && {post('/posts-only', PERSISTED | {'query': '{ page }'})}){SHOW}"
        ),
        "echoed": shell(f"fetch('/token').then(() => fetch('/guarded', {ECHO})){SHOW}"),
        "shared": shell(f"fetch('{other.url('/open')}', {{headers: {{'X-Key': 'k'}}}}){SHOW}"),
    }


def is_echoed(request):
    cookies = request.headers["Cookie"] or ""
    return "session" in cookies and f"XSRF-TOKEN={request.headers['X-XSRF-TOKEN']}" in cookies


def test_a_page_gets_what_it_would_in_a_browser(site, other_site, folder, crawl):
    pages = pages_that_load(site, other_site)
    cookies = {"Set-Cookie": ["XSRF-TOKEN=f1rst", "session=s; HttpOnly"]}
    site.add("/own", lambda request: text("given") if is_echoed(request) else (419, {}, ""))
    seeds = {word: site.add(f"/{word}.html", page) for word, page in pages.items()}
    seeds["given"] = site.add("/given.html", shell(f"fetch('/own', {ECHO}){SHOW}"), headers=cookies)
    crawl(*seeds.values(), render=True, rendering={"always": [".html$"]})
    assert {word: [hit.url for hit in folder.search(word).hits] for word in seeds} == {
        word: [url] for word, url in seeds.items()
    }
    assert not any(request.body and b'"query"' not in request.body for request in site.log)
    assert b"f1rst" not in (folder.path / "store.lmdb").read_bytes()


def test_scripts_see_a_logins_anti_forgery_cookie_and_not_its_session(site, folder, crawl, tmp_path):
    jar = [f"127.0.0.1\tFALSE\t/\tFALSE\t0\t{pair}" for pair in ("XSRF-TOKEN\tt0k3n", "session\thush")]
    (tmp_path / "cookies.txt").write_text("\n".join(jar))
    site.add("/guarded", lambda request: text("echoed") if is_echoed(request) else (419, {}, ""))
    seed = site.add("/", shell(f"document.cookie.includes('hush') || fetch('/guarded', {ECHO}){SHOW}"))
    crawl(seed, render=True, config=f'[crawl.hosts."{site.url("")}"]\ncookies_file = "cookies.txt"')
    assert folder.search("echoed").total == 1


def test_why_names_what_was_refused(site, folder, crawl):
    site.add("/robots.txt", "User-agent: *\nDisallow: /api/")
    empty = site.add("/empty", shell(f"fetch('/list', {{method: 'POST', body: 'a=1'}}){SHOW}"))
    partly = site.add("/partly", showing("kettle", "fetch('/api/prices')"))
    crawl(empty, partly, render=True)
    folder.rebuild()
    assert Onefold(folder.path).why(empty).refused == [f"POST {site.url('/list')} may change the site"]
    assert Onefold(folder.path).why(partly).refused == [
        f"GET {site.url('/api/prices')} is forbidden by robots.txt"
    ]
