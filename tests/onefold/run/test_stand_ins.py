"""`crawl --as`: a build folder or a staging server is read as a site, which is sent no request."""

import gzip
import re
import subprocess
import sys
from pathlib import Path

import pytest

from onefold import Onefold
from tests.commands import Commands
from tests.site import html, prose


@pytest.fixture
def production(other_site):
    yield other_site
    assert other_site.requests == []


@pytest.fixture
def cli(folder, capsys):
    return Commands(folder.path, capsys)


def build(files):
    for name, content in files.items():
        (path := Path("site", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)


def page(name, *links, extra=""):
    return html(prose(name) + extra, title=name, links=links)


def errors(folder, site):
    return {
        (each.kind, each.url.removeprefix(site.url(""))) for each in Onefold(folder.path).audit(kind="errors")
    }


def test_a_build_folder_is_served_as_a_static_host_would(cli, folder, production, tmp_path):
    (tmp_path / "secret.html").write_text(page("secret"))
    outside = ["/%2e%2e/secret.html", "/..%2fsecret.html", "/linked.html", "/a%00b", f"/{'x' * 300}"]
    links = ["/docs", "/about", "/caf%C3%A9.html?from=home", production.url("/docs/deep.html"), "/About.html"]
    pictures = '<img src="/logo.png" alt=""> <img src="/lost.png" alt="">'
    build({name: page(name) for name in ("docs/index.html", "docs/deep.html", "about.html", "café.html")})
    build({"index.html": page("home", *links, *outside, extra=pictures), "logo.png": "a picture"})
    Path("site/linked.html").symlink_to(tmp_path / "secret.html")
    cli.text("crawl", "./site", "--as", production.url())
    expected = {"/", "/docs/", "/docs/deep.html", "/about", "/caf%C3%A9.html?from=home"}
    assert (folder.canonicals(production), folder.clusters(production)) == (expected, {"/docs/": {"/docs"}})
    broken = {("broken-link", path) for path in ("/About.html", "/secret.html", *outside[1:])}
    assert errors(folder, production) == {*broken, ("broken-image", "/lost.png")}


def test_the_folder_is_remembered_and_each_build_is_read_anew(cli, folder, production):
    names = [f"{n}.html" for n in range(12)]
    build({"index.html": page("home", *names), **{name: page(name) for name in names}})
    Onefold(folder.path).crawl("site", address=production.url())
    for name in names[1:]:
        Path("site", name).unlink()
    assert cli.json("crawl", "site", "--as", production.url())["gone"] == 11
    build({"0.html": page("edited")})
    assert cli.json("crawl", "--refresh")["changed"] == 1
    Path("site").rename("elsewhere")
    assert "which is gone" in cli.refusal(2, "crawl", "--refresh")


def test_a_folder_below_an_address_says_nothing_of_the_rest_of_the_site(cli, folder, production):
    build({"index.html": page("home", "/blog/", "lost.html", extra='<img src="/logo.png" alt="">')})
    cli.text("crawl", "./site", "--as", production.url("/docs"), "--check-links")
    assert errors(folder, production) == {("broken-link", "/docs/lost.html")}


def test_a_staging_server_stands_for_production(cli, folder, site, production, monkeypatch):
    canonical = f'<link rel="canonical" href="{production.url("/a")}">'
    site.add(
        "/",
        gzip.compress(page("home", site.url("/a"), "/old").encode()),
        headers={"Content-Encoding": "gzip"},
    )
    site.page("/a", head=canonical, links=[production.url("/b")], title="A")
    site.page("/b", title="B")
    site.redirect("/old", site.url("/b"))
    monkeypatch.setenv("STAGING", "a-long-password")
    Path("config.toml").write_text(
        f'[crawl.hosts."{site.url("")}"]\nusername = "ci"\npassword_env = "STAGING"'
    )
    cli.text("crawl", site.url(), "--as", production.url())
    assert set(folder.states()) == {production.url(path) for path in ("/", "/a", "/b", "/old")}
    assert folder.canonicals(production) == {"/", "/a", "/b"}
    assert all(request.headers["Authorization"] for request in site.log)
    assert cli.rows("audit", "--kind", "errors,warnings") == []


def test_an_address_that_stands_for_itself_is_crawled_again(cli, site):
    build({"index.html": page("built")})
    cli.text("crawl", "./site", "--as", site.page("/", title="Live"))
    assert cli.json("crawl", site.url(), "--as", site.url())["changed"] == 1


def test_mistakes_are_named_before_a_folder_is_made(cli, folder, production):
    build({"index.html": page("home")})
    assert "no folder ./built" in cli.refusal(2, "crawl", "./built", "--as", production.url())
    assert "add --as" in cli.refusal(2, "crawl", "./site")
    assert "one folder" in cli.refusal(2, "crawl", "--as", production.url())
    assert not folder.path.exists()


@pytest.mark.slow
def test_the_manuals_recipe_fails_only_on_a_new_error(production, capsys):
    manual = (Path(__file__).parents[3] / "docs/audit.md").read_text()
    recipe = re.search(r"## In CI\n.*?```sh\n(.*?)```", manual, re.DOTALL)[1]
    assert len(recipe.splitlines()) == 5
    script = f'onefold() {{ "{sys.executable}" -m onefold "$@"; }}\n{recipe}'
    script = script.replace("https://example.com/", production.url())

    def run():
        return subprocess.run(["sh", "-e", "-c", script], capture_output=True, text=True, check=False)

    build({"index.html": page("home", "/known")})
    assert run().returncode == 1
    Path("known.json").write_text(Commands("onefold-data", capsys).text("audit", "--json"))
    assert run().returncode == 0
    build({"index.html": page("home", "/known", "/typo")})
    failed = run()
    assert (failed.returncode, "/typo" in failed.stdout, "/known" in failed.stdout) == (1, True, False)
    assert "/typo" in Path("audit.html").read_text()
