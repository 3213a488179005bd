"""What a crawl with a browser finds and keeps."""

import pytest
from warcio.archiveiterator import ArchiveIterator

from onefold.run.archiving import export_archive, import_archives
from onefold.store.errors import UsageError
from tests.crawler.render.apps import SCRIPT, shell, showing
from tests.folder import Folder
from tests.site import html, prose

pytestmark = pytest.mark.usefixtures("chromium")


def found(folder, word):
    return [hit.url for hit in folder.search(word).hits]


def routed_app(site):
    for name, word in {"home": "orchard", "a": "albatross", "b": "badger"}.items():
        site.add(f"/data/{name}", f'<h1 id="top">{word}</h1><p>{prose(name)}</p>', headers={"ETag": '"1"'})
    site.add(
        "/app.js",
        """const name = location.hash.replace(/^#!?\\/?/, "") || "home";
        const menu = ["#/", "#/a", "#!/b", "#top", `${location.hash || "#/"}?to=top`]
            .map(link => `<a href="${link}">go</a>`).join(" ");
        fetch(`/data/${name}`).then(r => r.text())
            .then(text => show(`<nav>${menu}</nav><main>${text}</main>`));""",
        headers=SCRIPT,
    )
    page = shell("") + '<script src="/app.js"></script>'
    site.add(
        "/", lambda request: (304, {}, "") if request.headers["If-None-Match"] else (200, {"ETag": "1"}, page)
    )


def test_an_app_is_counted_then_rendered_rebuilt_archived_and_refreshed(site, folder, crawl, tmp_path):
    routed_app(site)
    assert "1 page is empty, and JavaScript may add" in crawl(site.url()).notes[0]
    assert crawl(render=True).notes == []
    routes = {"/", "/#/a", "/#!/b"}
    assert folder.states(site) == dict.fromkeys(routes, ("canonical", None))
    assert site.requests.count("/app.js") == 1

    requests = len(site.requests)
    folder.rebuild('[crawl.rendering]\nbrowser = "absent"')
    assert (found(folder, "albatross"), len(site.requests)) == ([site.url("/#/a")], requests)
    assert folder.check() == []

    archive, copy = tmp_path / "out.warc.gz", Folder(tmp_path / "copy")
    export_archive(folder.path, None, archive)
    with archive.open("rb") as file:
        kinds = [(r.rec_type, r.rec_headers["WARC-Target-URI"] or "") for r in ArchiveIterator(file)]
    assert {url for kind, url in kinds if kind == "conversion"} == set(map(site.url, routes))
    assert not any("#" in url for kind, url in kinds if kind != "conversion")
    import_archives(copy.path, None, [archive])
    assert (copy.canonicals(site), found(copy, "orchard")) == (routes, [site.url()])

    site.add("/data/a", f"<h1>avocet</h1><p>{prose(2)}</p>")
    site.add("/data/b", status=503)
    run = crawl(refresh=True, config="", retries=0)
    assert (run.changed, run.unchanged, run.stale) == (1, 1, 1)
    assert (found(folder, "avocet"), found(folder, "badger")) == ([site.url("/#/a")], [site.url("/#!/b")])


def test_the_ways_in_which_scripts_show_text(site, folder, crawl):
    site.add("/module.js", f"show('<p>module {prose(1)}</p>')", headers=SCRIPT)
    site.redirect("/moved.js", "/module.js")
    site.add("/graphql", lambda request: f"<p>graphql {prose(2)}</p>" if request.body else None)
    query = "{method: 'POST', body: JSON.stringify({query: 'query { page }'})}"
    pages = {
        "timer": showing("early", f"setTimeout(() => show('<p>timer {prose(3)}</p>'), 800)"),
        "module": shell("import('/moved.js')"),
        "graphql": shell(f"fetch('/graphql', {query}).then(r => r.text()).then(show)"),
        "shadow": shell(f"app.attachShadow({{mode: 'closed'}}).innerHTML = '<p>shadow {prose(4)}</p>'"),
        "dialogs": shell(f"alert(1); confirm(2); open('/popup'); show('<p>dialogs {prose(5)}</p>')"),
        "clock": showing("clock", "setInterval(() => document.title = Date.now(), 10)"),
        "partly": html(prose(6), footer="<script>document.querySelector('main').append('partly')</script>"),
    }
    seeds = [site.add(f"/{word}.html", page) for word, page in pages.items()]
    site.add("/away", shell("setTimeout(() => location.assign('/' + 'target'))"))
    site.page("/target", f"forwarded {prose(7)}")
    site.add("/gate", lambda request: html(f"admitted {prose(8)}") if request.headers["Cookie"] else gate)
    gate = shell("document.cookie = 'js=1'; location.reload()")
    crawl(*seeds, site.url("/away"), site.url("/gate"), render=True)
    expected = {word: [site.url(f"/{word}.html")] for word in pages}
    expected |= {"forwarded": [site.url("/target")], "admitted": [site.url("/gate")], "enable": []}
    assert {word: found(folder, word) for word in expected} == expected
    assert "/popup" not in site.requests


def test_panels_that_are_made_only_when_opened(site, folder, crawl):
    site.add("/sizes", "<p>fetched <a href='/chart'>chart</a></p>")
    site.page("/chart")
    controls = """<div role=tablist><button role=tab aria-selected=false id=away>Shop</button>
        <button role=tab aria-selected=false aria-controls=panel id=tab>Sizes</button></div>
        <div id=slot><p>initial</p></div><h3><button aria-expanded=false id=question>Why?</button></h3>
        <nav><button aria-expanded=false id=menu>Menu</button></nav>"""
    script = f"""show(`<main><h1>Coat</h1><p>{prose(1)}</p>{controls}</main>`);
        away.onclick = () => location.assign('/else' + 'where');
        menu.onclick = () => fetch('/menu');
        tab.onmousedown = () => fetch('/sizes').then(r => r.text())
            .then(text => slot.innerHTML = `<div id=panel>${{text}}</div>`);
        question.onclick = () => question.parentNode.insertAdjacentHTML('afterend', '<p>answered</p>');"""
    crawl(site.add("/", shell(script)), render=True)
    assert [found(folder, word) for word in ("initial", "fetched", "answered")] == [[site.url()]] * 3
    assert folder.canonicals(site) == {"/", "/chart"}
    assert not {"/menu", "/elsewhere"} & set(site.requests)


def test_an_app_that_answers_every_path_with_one_shell(site, folder, crawl):
    paths = [f"/{kind}/{number}" for kind in ("guide", "news") for number in range(4)]
    menu = "".join(f'<a href="{path}">go</a>' for path in paths)
    site.add("/app.js", "fetch('/api' + location.pathname).then(r => r.text()).then(t => root.innerHTML = t)")
    for path in ("/", *paths):
        site.add(path, '<title>App</title><div id="root">Starting up</div><script src="/app.js"></script>')
        site.add(f"/api{path}", f"<nav>{menu}</nav><main><p>{prose(path)}</p></main>")
    crawl(site.url(), render=True)
    assert folder.canonicals(site) == {"/", *paths}


def test_a_template_that_gains_nothing_is_soon_left_alone(site, folder, crawl):
    site.add("/count", headers={"Cache-Control": "no-store"})
    script = "<script>fetch('/count'); document.querySelector('footer').append('We use biscuits')</script>"
    links = [site.page(f"/{letter}", footer=script) for letter in "abcdefghijklmnopqrst"]
    crawl(site.page("/", links=links), render=True)
    assert len(folder.canonicals()) == 21
    assert site.requests.count("/count") == 3
    assert crawl(refresh=True).changed == 0


def test_patterns_force_and_forbid(site, folder, crawl):
    site.add("/add.js", "document.querySelector('main').append('forced')", headers=SCRIPT)
    site.page("/always", footer='<script src="/add.js"></script>')
    site.add("/never", showing("forbidden"))
    crawl(
        site.url("/always"),
        site.url("/never"),
        render=True,
        rendering={"always": ["/always"], "never": ["/never"]},
    )
    assert (found(folder, "forced"), found(folder, "forbidden")) == ([site.url("/always")], [])


def test_a_missing_browser_is_named_before_a_folder_is_made(site, data, crawl):
    with pytest.raises(UsageError, match=r"crawl\.rendering\.browser: absent is not a program"):
        crawl(site.url(), render=True, rendering={"browser": "absent"})
    assert not data.exists()
