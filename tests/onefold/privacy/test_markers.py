"""A marker in each kind of private and removed page reaches no outsider, by any way out of the folder."""

import json
import stat
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pytest

from onefold.crawler.warc.parsing.exchanges import RENDERING_FIELD
from onefold.run.archiving import import_archives
from onefold.store.records import REFUSED_HEADER
from onefold.store.store import Store
from tests import archives
from tests.commands import Commands
from tests.onefold.privacy import outsiders
from tests.site import Site, html, prose
from tests.store.releases import Release


class Scene(NamedTuple):
    public: str  # a word that outsiders must still be told
    words: list[str]
    urls: list[str]  # the first is public
    addresses: list[str]  # parts of URLs that are secrets themselves


def marked(word, text=None, **parts):
    """The title has a marker of its own, which shows a hit for the word itself."""
    return html(f"Kettle {word}. {text or prose(word)}", title=f"{word}head", **parts)


def crawl_every_kind(folder, cli, site, staff, moved, walled):
    def confirming(body):
        return lambda request: (
            (304, {}, "") if request.headers["If-None-Match"] else (200, {"ETag": '"1"'}, body)
        )

    text = prose("guide", 400)
    guide = site.page("/guide", f"Kettle samovar. {text}", title="Guide")
    removed = {f"/{n}": word for n, word in enumerate(("quokka", "wombat", "numbat", "dugong", "gharial"))}
    fillers = [site.page(f"/open/{n}", title=f"Open {n}") for n in range(8)]
    for path, word in removed.items():
        site.add(path, marked(word, f'<a href="{guide}">{word}link</a> {prose(word)}'))
    # A family, of which one variant stays public, one is withdrawn and one is behind the login.
    editions = [
        site.page(f"/edition/{n}", f"Kettle samovar. {text} The {word} edition.", title="Guide")
        for n, word in enumerate(("plain", "kinkajou"))
    ]
    site.page("/", title="Home", links=[guide, *editions, *removed, *fillers])

    shared = site.add("/share/k3y7", marked("pangolin", links=[site.add("/share/d33p", marked("aardvark"))]))
    signed = site.add("/file?Signature=s1gn", marked("tamarin"))
    listed = site.add("/unl1sted", marked("tapir"))
    sitemap = f"<urlset><url><loc>{listed}</loc></url></urlset>"
    staff.add(
        "/robots.txt", f"Sitemap: {site.add('/m4p.xml', sitemap, headers={'Content-Type': 'text/xml'})}"
    )
    inside = [
        shared,
        staff.redirect("/download", signed, 302),
        staff.redirect("/to-guide", guide),
        staff.page("/guide", f"Kettle samovar. {text}", title="Guide"),
        staff.page("/guide-draft", f"Kettle samovar. {text} Caracal.", title="Guide"),
    ]
    staff.add("/", marked("ocelot", f'<a href="{guide}">serval</a> {prose(0)}', links=inside))
    moved.add("/", confirming(marked("margay")))
    walled.add(
        "/", marked("vicuna", links=[walled.add(f"/{n}", marked("vicuna", prose(n))) for n in range(6)])
    )

    def config(*hosts, block=()):
        logins = "".join(f"[crawl.hosts.'{each.host}']\nusername = 'ann'\n" for each in hosts)
        return f"[crawl]\nblock = {list(block)}\n{logins}"

    folder.crawl(staff.url(), site.url(), moved.url(), walled.url(), config=config(staff))
    site.add("/0", status=410)
    site.add("/1", status=404)
    site.add("/2", site.routes["/2"][2], headers={"X-Robots-Tag": "noindex"})
    site.add("/edition/1", status=410)
    walled.routes.clear()
    walled.handler = lambda request: (401, {"WWW-Authenticate": "Basic"}, "Sign in")
    folder.crawl(refresh=True, config=config(staff, moved, block=[site.url("/3")]))
    cli.text("forget", site.url("/4"), "--yes")

    kept = "http://archive.test/members"
    request = archives.record("request", kept, b"GET /members HTTP/1.1\r\nCookie: sid=1\r\n\r\n")
    refused = json.dumps([["Content-Type", "text/html"], [REFUSED_HEADER, f"{kept}/axolotl is too long"]])
    records = [
        request,
        archives.response("http://archive.test/open", archives.page("open")),
        archives.response(kept, marked("okapi").encode()),
        archives.record(
            "conversion", kept, marked("okapi", prose(2)).encode(), day=2, fields={RENDERING_FIELD: refused}
        ),
    ]
    import_archives(folder.path, None, [archives.save(Path("a.warc"), *records)])
    assert "axolotl" in cli.text("why", kept)
    assert folder.search("samovar", public_only=True).hits[0].variants

    words = [*removed.values(), "pangolin", "aardvark", "tamarin", "caracal", "ocelot", "serval", "margay"]
    words += ["vicuna", "okapi", "kinkajou", "tapir", "axolotl"]
    urls = [guide, *map(site.url, removed), *inside, signed, staff.url(), moved.url(), walled.url(), kept]
    addresses = ["k3y7", "d33p", "s1gn", "unl1sted", "m4p.xml", staff.host, "/members"]
    return Scene("samovar", words, [*urls, listed, editions[1]], addresses)


def open_format_1(tmp_path, cli):
    """That release noted no credentials, so its config is all that tells."""
    release = Release(tmp_path, 1)
    with Store(release.data) as store, store.write() as tables:
        tables.remember("config", {"crawl": {"hosts": {release.origin: {"username": "me"}}}})
    cli.text("stats")
    urls = ["http://archive.test/", *map(release.url, ("/kettle", "/kettle-edited", "/old", "/saucer"))]
    return Scene("samovar", ["vinegar", "gilded", "teapot"], urls, [release.origin])


def open_format_2(tmp_path, cli):
    release = Release(tmp_path, 2)
    members = release.report("stats")[0]["seeds"][3]
    cli.text("forget", release.url("/kettle-edited"), "--yes")
    paths = ("/story", "/shared/f3a9", "/withdrawn", "/kettle-edited")
    urls = [*map(release.url, paths), members, f"{members}jug"]
    return Scene(
        "samovar", ["ocelot", "pangolin", "quokka", "vinegar", "marmalade"], urls, ["shared/f3a9", members]
    )


@pytest.fixture(params=["format 1", "format 2", "format 3"])
def scene(request, tmp_path, folder, cli, site, other_site):
    if request.param != "format 3":
        return {"format 1": open_format_1, "format 2": open_format_2}[request.param](tmp_path, cli)
    with Site("127.0.0.3") as moved, Site("127.0.0.4") as walled:
        return crawl_every_kind(folder, cli, site, other_site, moved, walled)


@pytest.fixture
def cli(data, capsys):
    return Commands(data, capsys)


@pytest.mark.slow
def test_no_marker_reaches_an_outsider(scene, folder, cli):
    queries = [f"{scene.public[:-1]}*", scene.public[:-2], *outsiders.queries_near(scene.words)]
    secrets = [*scene.words, *(f"{word}head" for word in scene.words), *scene.addresses]
    ways = {
        "routes": list(outsiders.of_routes(folder.path, queries, scene.urls)),
        "commands": list(outsiders.of_public_commands(cli)),
        "tools": outsiders.of_tools(folder.path, queries, scene.urls),
    }
    assert dict(outsiders.leaks(chain(*ways.values()), secrets)) == {}
    for answers in filter(None, ways.values()):
        assert outsiders.leaks(answers, [scene.public]), "the walk finds what is public"
    telling = "\n".join(asked for _, asked in outsiders.leaks(chain(*ways.values()), [scene.public]))
    routes = ("/", "/api/search", "/api/suggest", "/visitors/", "/visitors/api/search")
    exports = ("out.jsonl", "out.warc", "the published index", *["--pagefind"] * bool(find_spec("pagefind")))
    assert [way for way in (*(f"GET {path} " for path in routes), *exports) if way not in telling] == []
    counted = (
        folder.search(word + ending, public_only=True, literal=True, host=host)
        for word in scene.words
        for ending in ("", "link")
        for host in (None, "elsewhere.test")
    )
    assert [each.query for each in counted if each.total or each.filtered_out] == []

    for name in ("all.csv", "all.jsonl", "all.warc.gz"):
        cli.text("export", name)
    cli.run("audit", "--html", "all.html")
    closed = [folder.path, *Path().glob("all.*")]
    assert len(closed) == 5
    assert [path for path in closed if path.stat().st_mode & stat.S_IRWXO] == []
    assert Path("out.jsonl").stat().st_mode == Path("since.jsonl").stat().st_mode != closed[-1].stat().st_mode
    with folder.tables() as tables:
        groups = [cluster.members for cluster in tables.clusters.values()]
        for family in tables.families.values():
            groups.append([url for each in family.members for url in tables.clusters[each.cluster].members])
        mixed = [group for group in groups if len({url in tables.pages.private for url in group}) > 1]
    assert (mixed, folder.check()) == ([], [])


@pytest.mark.slow
def test_a_rebuild_leaves_each_url_as_private_as_it_was(scene, folder):
    def private():
        with folder.tables() as tables:
            return {page.url for page in tables.pages.values() if page.private}

    before = private()
    folder.rebuild()
    assert private() == before != set()
