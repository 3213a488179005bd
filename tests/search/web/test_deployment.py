"""The server as it is deployed: under a path behind a real nginx, and refreshing its own index."""

import json
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from onefold.store.store import Store
from tests.commands import Commands, started
from tests.search.web.conftest import Client, eventually
from tests.site import prose

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    server {
        listen 127.0.0.1:PORT;
        location / { return 418; }
        location ~* \\.(js|css)$ { return 404; }
        DOCUMENTED
    }
}
"""
DOCUMENTED = (
    (Path(__file__).parents[3] / "docs/deployment.md").read_text().split("```nginx")[1].split("```")[0]
)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(upstream, folder):
    if not (program := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    block = DOCUMENTED.replace("http://127.0.0.1:8080", upstream)
    assert upstream in block
    (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)).replace("DOCUMENTED", block))
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            eventually(lambda: is_listening(port))
            yield Client(port)
        finally:
            process.terminate()


@contextmanager
def served(data, *flags):
    with started("serve", "--data", data, "--port", 0, "--json", *flags) as process:
        try:
            yield Client(urlsplit(json.loads(process.stdout.readline())["url"]).port)
        finally:
            process.terminate()
            errors = process.communicate(timeout=60)[1]
        assert (process.returncode, "Traceback" in errors) == (0, False)


def own_links(page):
    nodes = page.select("[href], [src], [action]")
    links = (node.attrs.get("href") or node.attrs.get("src") or node.attrs["action"] for node in nodes)
    return {link for link in links if link.startswith("/")}


@pytest.mark.parametrize("slash", ["", "/"], ids=["passed on", "taken off"])
def test_visitors_search_under_a_path(shop, data, tmp_path, slash):
    (tmp_path / "config.toml").write_text('[serve]\nbase_path = "/search/"\nrequests_per_minute = 30')
    with served(data, "--visitors") as server, nginx(server.origin + slash, tmp_path) as front:
        page = front.get("/search/", q="porcelain")
        assert len(page.select(".hit")) == 10
        assert {front.get(link).status for link in own_links(page)} == {200, 303}
        assert front.get("/search/widget.js").status == front.get("/search/health").status == 200
        assert f'template="{front.origin}/search/?q=' in front.get("/search/opensearch.xml").text
        assert front.get("/search/api/urls").json().keys() == {"error"}
        # The limit follows the address that nginx saw, and not the one that the client names.
        named = ({"X-Forwarded-For": f"192.0.2.{n}"} for n in range(200))
        assert any(front.get("/search/api/suggest", headers).status == 429 for headers in named)


def test_the_owners_pages_and_changes_work_under_a_path(shop, data, tmp_path, monkeypatch):
    monkeypatch.setenv("ONEFOLD_TOKEN", "s3cret")
    with served(data, "--base-path", "search") as server, nginx(server.origin, tmp_path) as front:
        unlocked = front.post("/search/unlock", token="s3cret", back="/clusters")
        assert unlocked.headers["Location"] == "/search/clusters"
        cookie = {"Cookie": unlocked.headers["Set-Cookie"].partition(";")[0]}
        for path in (
            "/",
            "/clusters",
            "/urls",
            "/stats",
            "/audit",
            "/rules",
            f"/cluster?url={shop.url('/kettle')}",
        ):
            page = front.get(f"/search{path}", cookie)
            assert page.status == 200
            assert {link[:8] for link in own_links(page)} == {"/search/"}
        back = page.select("input[name=back]")[0].attrs["value"]
        pinned = front.post(
            "/search/overrides", cookie, kind="pin", url=shop.url("/copies/of/kettle"), back=back
        )
        assert "Pinned" in front.get(pinned.headers["Location"], cookie).text


@pytest.mark.slow
def test_refresh_keeps_the_index_fresh_under_the_folders_own_settings(site, crawl, data, tmp_path):
    links = ["/blocked"]
    site.page("/blocked")
    schedule = "[crawl.recrawl]\nfirst_hours = 0.0003\nmin_hours = 0.0003\nmax_hours = 0.0003"
    crawl(
        site.page("/", f"Kettles. {prose(1)}", links=links),
        config=f'[crawl]\nblock = ["regexp:blocked"]\n{schedule}',
    )
    (tmp_path / "config.toml").write_text('[serve]\nsite_name = "Tea"')
    with served(data, "--visitors", "--refresh") as server:
        for word in ("samovar", "percolator"):
            site.page("/", f"A {word}. {prose(word)}", links=links)
            eventually(lambda: server.get("/api/search", q=word).json()["total"] == 1)  # noqa: B023
    assert "/blocked" not in site.requests


@pytest.mark.parametrize(
    "setting", ['base_path = "https://example.com/x"', 'allow_origins = ["example.com"]']
)
def test_a_setting_that_could_not_work_is_refused(setting, data, tmp_path, capsys):
    (tmp_path / "config.toml").write_text(f"[serve]\n{setting}")
    assert f"serve.{setting.split()[0]}" in Commands(data, capsys).refusal(2, "serve")


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_the_crawl_ends_with_its_server(site, crawl, data, ending):
    crawl(site.page("/", links=[site.page(f"/{n}") for n in range(50)]), max_pages=1)
    Path("config.toml").write_text("[crawl]\ndelay = 60")
    before = len(site.requests)
    with started("serve", "--data", data, "--port", 0, "--visitors", "--refresh") as server:
        eventually(lambda: len(site.requests) > before)
        server.send_signal(ending)
        server.communicate(
            timeout=90
        )  # the crawl shares its standard error, which closes when both have ended
    with Store(data) as store, store.write() as tables:
        assert len(tables.queue) > 40


def test_a_visitors_server_says_when_every_page_is_private(site, crawl, data, monkeypatch):
    monkeypatch.setenv("SECRET", "s3cret")
    crawl(site.page("/"), config=f'[crawl.hosts."{site.host}"]\nheaders_env = {{X-Key = "SECRET"}}')
    with started("serve", "--data", data, "--port", 0, "--visitors", "--json") as server:
        said = json.loads(server.stdout.readline())
        assert (said["token"], "every page is private" in server.stderr.readline()) == (None, True)
        assert Client(urlsplit(said["url"]).port).get("/health").json()["status"] == "empty"
