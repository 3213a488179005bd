"""The fixes, applied by real web servers."""

import csv
import http.client
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from onefold.search.reports.fixes.formats import SITEMAP_URLS, apache_rules, nginx_rules, sitemap_xml
from onefold.search.reports.fixes.plan import Fix
from tests.commands import Commands
from tests.site import prose

NGINX = """daemon off; master_process off; pid {home}/pid; events {{}}
http {{ access_log off; {temporary}
  server {{ listen 127.0.0.1:{port}; include {home}/rules; location / {{ return 200; }} }} }}"""
APACHE = """ServerName localhost
Listen 127.0.0.1:{port}
PidFile {home}/pid
ErrorLog {home}/log
{modules}
DocumentRoot {home}
Include {home}/rules
RewriteRule ^ {home}/rules
"""
APACHE_MODULES = Path("/usr/lib/apache2/modules")
HOSTILE = [
    "/x';return%20200;%23",
    "/$host/${a}/$1",
    "/a.*b(c)[d]+|^",
    "/q?a=%22&b={c}\\&d=$arg_a",
    "/%D0%B6%25%1a",
]


@contextmanager
def applied(server, rules, home):
    """Yields a function that asks the server, and gives its redirect or its canonical."""
    program = shutil.which(server) or pytest.skip(f"there is no {server} on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    modules = ("mpm_event", "authz_core", "rewrite", "headers")
    config = (NGINX if server == "nginx" else APACHE).format(
        home=home,
        port=port,
        temporary=" ".join(f"{kind}_temp_path {home}/{kind};" for kind in kinds),
        modules="\n".join(f"LoadModule {name}_module {APACHE_MODULES}/mod_{name}.so" for name in modules),
    )
    (home / "rules").write_text(rules)
    (home / "server.conf").write_text(config)
    flags = ["-e", "stderr", "-c"] if server == "nginx" else ["-X", "-f"]

    def ask(url, method="GET"):
        _, _, host, path = url.split("/", 3)
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
        connection.request(method, f"/{path}", headers={"Host": host, "Connection": "close"})
        with connection.getresponse() as reply:
            return reply.headers["Location"] or reply.headers["Link"]

    with subprocess.Popen([program, *flags, home / "server.conf"], stderr=subprocess.PIPE) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.02)
            assert process.poll() is None, process.stderr.read()
            yield ask
        finally:
            process.kill()


def canonical(url):
    return f'<{url}>; rel="canonical"'


@pytest.fixture
def cli(site, other_site, folder, capsys):
    for path in ("/kettle", "/Kettle", "/kettle/index.html", "/copies/kettle", "/kettle?print=1"):
        site.page(path, prose("kettle", 240), title="Kettle")
    site.page("/edited/kettle", f"{prose('kettle', 240)} Descale it.", title="Kettle")
    site.page(
        "/declared/kettle", prose("kettle", 240), title="Kettle", head='<link rel="canonical" href="/kettle">'
    )
    site.redirect("/old", "/kettle")
    site.page("/tea&cake", title="Tea")
    stranger = other_site.page("/kettle-mirror", prose("kettle", 240), title="Kettle")
    seed = site.page("/", links=[*site.routes, "/kettle?utm_source=x", "/lost", stranger])
    folder.crawl(
        seed, config=f'[crawl]\nfollow = ["{site.url()}", "{other_site.url()}"]\nallow_private = true'
    )
    assert folder.states()[stranger][0] == "duplicate"
    return Commands(folder.path, capsys)


def test_only_another_spelling_of_the_same_page_is_redirected(cli, site):
    rows = list(csv.DictReader(cli.text("fixes", "--format", "csv").splitlines()))
    assert {row["url"].removeprefix(site.url("")): row["action"] for row in rows} == {
        "/Kettle": "redirect",
        "/kettle/index.html": "redirect",
        "/copies/kettle": "canonical",
        "/kettle?print=1": "canonical",
        "/kettle?utm_source=x": "canonical",
        "/edited/kettle": "canonical",
    }
    assert {row["line"] for row in rows} == {
        f"301 {site.url('/kettle')}",
        f'<link rel="canonical" href="{site.url("/kettle")}">',
    }
    assert cli.text("fixes", "--format", "csv", "--bom").startswith("\ufeffurl,")


@pytest.mark.parametrize(("server", "form"), [("nginx", "nginx"), ("apache2", "apache")])
def test_a_server_applies_each_fix_and_nothing_else(cli, site, tmp_path, server, form):
    with applied(server, cli.text("fixes", "--format", form), tmp_path) as ask:
        for fix in cli.rows("fixes"):
            assert ask(fix["url"]) == (
                fix["target"] if fix["action"] == "redirect" else canonical(fix["target"])
            )
        assert [ask(site.url(path)) for path in ("/kettle", "/Kettle/", "/Kettle?a", "/")] == [None] * 4
        assert ask(site.url("/Kettle"), "POST") is None


@pytest.mark.parametrize(("server", "rules"), [("nginx", nginx_rules), ("apache2", apache_rules)])
def test_crawled_text_stays_text(tmp_path, server, rules):
    fixes = [
        Fix(f"http://www.a.test/{action}{path}", action, f"http://a.test{path}", "text")
        for path in HOSTILE
        for action in ("redirect", "canonical")
    ]
    too_long = Fix(f"http://a.test/{'x' * 9000}", "redirect", "http://a.test/", "text")
    with applied(server, "".join(rules([*fixes, too_long])), tmp_path) as ask:
        for fix in fixes:
            expected = fix.target if fix.action == "redirect" else canonical(fix.target)
            assert unquote(ask(fix.url) or "") == unquote(expected)
            assert ask(fix.url.replace("www.", "")) is None
        assert ask("http://www.a.test/redirect/aXbcd") is None


def locations(xml):
    return [each.text for each in ElementTree.fromstring(xml).findall(".//{*}loc")]


def test_the_sitemap_lists_the_owners_canonicals(cli, site):
    listed = locations(cli.text("fixes", "--format", "sitemap"))
    assert listed == [site.url(path) for path in ("/", "/kettle", "/tea&cake")]


def test_a_sitemap_past_the_protocols_limit_comes_in_parts():
    urls = [f"http://a.test/{n}" for n in range(SITEMAP_URLS + 1)]
    assert locations("".join(sitemap_xml(urls))) == [f"http://a.test/sitemap-{n}.xml" for n in (1, 2)]
    assert locations("".join(sitemap_xml(urls, 2))) == urls[-1:]


@pytest.mark.parametrize(
    ("later", "is_declared"), [("/post/comment-page-2/", True), ("/post/?cpage=2", False)]
)
def test_a_page_of_comments_stays_its_own_canonical(site, folder, capsys, later, is_declared):
    for path in ("/post/", later):
        comments = f'<div id="comments"><ol><li class="comment"><p>{prose(path, 36)}</p></li></ol></div>'
        head = f'<link rel="canonical" href="{path}">' * is_declared
        site.page(path, f"{prose('post', 480)}</p>{comments}<p>", title="Post", head=head)
    folder.crawl(site.page("/", title="Home", links=list(site.routes)))
    cli = Commands(folder.path, capsys)
    assert folder.clusters(site) == {"/post/": {later}}
    assert cli.rows("fixes") == cli.rows("audit") == []


def test_nothing_with_words_of_its_own_is_redirected_away(site, folder, capsys):
    pairs = {
        ("/branch", "/branch/"): lambda path: {"footer": f"Call us on {len(path)}"},
        ("/files", "/files/"): lambda _: {"links": ["report.txt"]},
        ("/item/1", "/item/2"): lambda _: {"head": '<script src="/fill.js"></script>'},
        ("/docs/1.0/intro", "/docs/latest/intro"): lambda _: {},
        ("/about", "/about.html"): lambda path: {"head": f'<meta name="description" content="{path}">'},
    }
    for paths, parts in pairs.items():
        for path in paths:
            site.page(path, prose(paths, 240), title=paths[0], **parts(path))
    folder.crawl(site.page("/", links=list(site.routes)))
    assert [fix["action"] for fix in Commands(folder.path, capsys).rows("fixes")] == ["canonical"] * len(
        pairs
    )
