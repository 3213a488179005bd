"""The Pagefind bundle, read from its files and searched in a browser."""

import gzip
import json
import mimetypes
import shutil
from pathlib import Path

import pytest

from onefold.crawler.frontier import transitions
from onefold.export.pagefind import wait_until_written
from onefold.store.store import Store
from tests.commands import Commands
from tests.crawler.content.formats.office_files import docx, lines, paragraph, pdf
from tests.search.web.conftest import OFFLINE
from tests.site import prose

pytest.importorskip("pagefind")

WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
KETTLE = f"""<html lang="en-GB"><title>Kettles &lt;img src=x&gt;</title>
<main><h1>Kettles</h1><p>{prose("k")}</p>
<h2 id="care">Care</h2><p>Descale it with vinegar, and never with &lt;b&gt;bleach&lt;/b&gt;.</p></main>"""
GERMAN = """<html lang="de"><title>Häuser</title><main><h1>Häuser</h1>
<p>Die alten Häuser stehen am Fluss, und wir haben sie im Sommer mit unseren Kindern besucht.</p></main>"""


@pytest.fixture
def cli(site, folder, capsys):
    site.add("/kettle", KETTLE)
    site.add("/kettle-copy", KETTLE)
    site.add("/de", GERMAN)
    manual = pdf(lines("Read this before you use it."), lines("The warranty is good for the whistle."))
    site.add("/manual.pdf", manual, headers={"Content-Type": "application/pdf"})
    prices = docx(paragraph("Das ist der Preis für einen Samowar."), "Preise")
    site.add("/prices.docx", prices, headers={"Content-Type": WORD})
    site.page("/staff", "This is what we pay to each of the people who work here.", title="Salaries")
    links = ["/kettle", "/kettle-copy", "/de", "/manual.pdf", "/prices.docx", "/staff"]
    folder.crawl(
        site.page("/", "We sell all that you need for a cup of tea, and we are open every day.", links=links)
    )
    return Commands(folder.path, capsys)


def paths_in(bundle, site):
    packed = (gzip.decompress(file.read_bytes()) for file in Path(bundle, "fragment").iterdir())
    return {json.loads(each[each.index(b"{") :])["url"].removeprefix(site.url("")) for each in packed}


def test_duplicates_and_private_pages_are_in_no_file_of_the_bundle(cli, site, folder, tmp_path):
    bundle, public = tmp_path / "out" / "pagefind", {"/", "/kettle", "/de", "/manual.pdf", "/prices.docx"}
    assert "Wrote 6 pages" in cli.text("export", str(bundle), "--pagefind")
    assert paths_in(bundle, site) == public | {"/staff"}
    with Store(folder.path) as store, store.write() as tables:
        page = tables.pages[number := tables.number_of(site.url("/staff"))]
        transitions.note_credentials(page, sent=True)
        tables.pages.put(number, page)
    assert cli.json("export", str(bundle), "--pagefind")["left_out"] == 1
    assert paths_in(bundle, site) == public
    assert [each.name for each in bundle.parent.iterdir()] == ["pagefind"]


def test_a_folder_with_other_files_is_left_alone(cli, tmp_path):
    (page := tmp_path / "index.html").write_text("mine")
    for target in (tmp_path, page):
        outcome = cli.run("export", str(target), "--pagefind")
        assert (outcome.code, "folder of its own" in outcome.err) == (2, True)
    assert page.read_text() == "mine"


@pytest.mark.slow
def test_the_printed_lines_give_a_box_that_finds_sections_files_and_languages(cli, site, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    box = cli.text("export", str(tmp_path / "pagefind"), "--pagefind").partition("should be:")[2]
    for file in filter(Path.is_file, (tmp_path / "pagefind").rglob("*")):
        media_type = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
        site.add(f"/{file.relative_to(tmp_path)}", file.read_bytes(), headers={"Content-Type": media_type})
    site.handler = lambda request: site.routes.get(request.path.partition("?")[0])  # it adds ?ts=
    for language in ("en", "de"):
        site.add(f"/search-{language}", f'<!doctype html><html lang="{language}">{box}')
    search = """async (words) => {
        const found = await (await import("/pagefind/pagefind.js")).search(words);
        const pages = await Promise.all(found.results.map((each) => each.data()));
        return pages.flatMap((page) => page.sub_results.map((section) => section.url));
    }"""
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        page.goto(site.url("/search-en"))
        for words, path in {
            "descaling": "/kettle#care",
            "warranty": "/manual.pdf#page=2",
        }.items():
            assert page.evaluate(search, words) == [site.url(path)]
        page.locator("pagefind-searchbox input").fill("bleach")
        playwright.expect(page.locator("pagefind-searchbox")).to_contain_text("Kettles <img src=x>")
        assert page.locator("pagefind-searchbox img, pagefind-searchbox b").count() == 0
        page.goto(site.url("/search-de"))
        assert page.evaluate(search, "Haus") == [site.url("/de")]
        assert page.evaluate(search, "Samowar") == [site.url("/prices.docx")]


def test_a_bundle_does_not_outlive_the_last_public_page(cli, site, folder):
    cli.text("export", "bundle", "--pagefind")
    folder.crawl(refresh=True, config=f"[crawl.hosts.'{site.host}']\nusername = 'ann'")
    assert "was removed" in cli.refusal(1, "export", "bundle", "--pagefind")
    assert not Path("bundle").exists()


def test_a_bundle_is_not_taken_before_its_last_file_is_filled(tmp_path, monkeypatch):
    (entry := tmp_path / "pagefind-entry.json").touch()
    pieces = iter(["", "", "{", "{}", "{}"])
    monkeypatch.setattr("time.sleep", lambda seconds: entry.write_text(next(pieces)))
    wait_until_written(tmp_path)
    assert list(pieces) == []
