"""What `why` says of a URL or of a pair holds for that URL or that pair."""

import pytest

from tests.commands import Commands, stock
from tests.search.web.conftest import serving
from tests.site import prose


@pytest.fixture
def cli(folder, capsys):
    return Commands(folder.path, capsys)


@pytest.fixture
def url(site, folder):
    folder.crawl(stock(site))
    return site.url


def test_members_that_are_joined_through_a_third_show_the_steps(cli, url, folder):
    folder.override("merge", url("/teapot"), url("/kettle-edited"))
    folder.override("pin", url("/kettle"))
    pair = cli.json("why", url("/teapot"), url("/old"))
    assert pair["rule"] == "indirect" and url("/kettle-edited") in pair["explanation"]
    assert [(step["url"], step["reason"], step["via"]) for step in pair["steps"]] == [
        (url("/teapot"), "manual", url("/kettle-edited")),
        (url("/kettle-edited"), "declared", url("/kettle")),
        (url("/kettle"), "redirect", url("/old")),
    ]
    assert f"by way of {url('/kettle-edited')}" in cli.json("why", url("/teapot"))["summary"]
    with serving(folder.path) as client:
        drawn = client.get("/why", url=url("/teapot"), other=url("/old")).texts(".chain a.url")
    assert drawn == [url(path) for path in ("/teapot", "/kettle-edited", "/kettle", "/old")]


def test_two_copies_are_tied_directly_whichever_page_represents_them(cli, url, folder):
    folder.override("pin", url("/kettle-edited"))
    pair = cli.json("why", url("/kettle"), url("/kettle-copy"))
    assert (pair["rule"], [step["reason"] for step in pair["steps"]]) == ("checksum", ["checksum"])


@pytest.mark.parametrize("other", ["/kettle", "/kettle-copy", "/teapot"])
def test_nothing_is_claimed_of_a_text_that_was_never_fetched(cli, url, folder, other):
    tracked = url("/kettle?utm_source=mail")
    pair = cli.json("why", tracked, url(other))
    assert (pair["similarity"], pair["diff"], pair["stand_ins"]) == (None, None, [url("/kettle"), url(other)])
    with serving(folder.path) as client:
        for said in (
            client.get("/why", url=tracked, other=url(other)).text,
            cli.text("why", tracked, url(other)),
        ):
            assert "never fetched" in said and "word for word" not in said


@pytest.mark.parametrize(("copy", "chosen_by"), [("/b", "url"), ("/bb", "length")])
def test_a_tie_in_the_score_says_what_broke_it(cli, site, folder, copy, chosen_by):
    pages = [site.page(path, prose("one"), title="One") for path in ("/a", copy)]
    folder.crawl(site.page("/", links=pages), config="[dedup.weights]\nurl = 0")
    assert cli.json("why", site.url(copy))["chosen_by"] == chosen_by
    assert "scores are tied" in cli.text("why", site.url(copy))


def test_a_url_is_known_with_any_tracking_parameters(cli, url):
    pasted = url("/teapot?utm_source=chat&fbclid=1#lid")
    story = cli.json("why", pasted)
    assert (story["url"], story["state"]) == (url("/teapot"), "canonical")
    assert cli.json("why", pasted, url("/kettle"))["rule"] != "unknown"
    assert cli.json("why", url("/teapot?page=2"))["state"] == "unknown"


def test_advice_names_the_folder_and_failures_are_in_words(cli, url, folder):
    command = f"onefold crawl --refresh --data {folder.path}"
    assert command in cli.json("why", url("/missing"))["advice"]
    assert "http-404" not in cli.text("why", url("/missing")) + cli.text("why", url("/missing"), url("/"))
    with serving(folder.path) as client:
        assert client.get("/why", url=url("/missing")).texts(".verdict code") == [command]
        assert command in client.get("/api/why", url=url("/missing")).json()["advice"]
        for target in ("/urls?state=failed", "/stats", f"/why?url={url('/missing')}&other={url('/')}"):
            assert "http-404" not in client.get(target).texts("main")[0]


def test_a_linked_archive_is_not_called_indexed(cli, site, folder):
    archive = site.add("/all.zip", b"PK\x03\x04" + bytes(200), headers={"Content-Type": "application/zip"})
    folder.crawl(site.page("/", links=[archive]), assets=True)
    assert cli.json("why", archive)["summary"].startswith("Kept as an asset")


def test_a_page_whose_last_request_failed_says_so(cli, url, site, folder):
    site.add("/teapot", status=503)
    folder.crawl(refresh=True, retries=0)
    assert "earlier answer" in cli.json("why", url("/teapot"))["summary"]


def test_a_tie_with_the_runner_up_is_not_told_of_a_member_that_scored_less(cli, site, folder):
    copies = [site.page(path, prose("tea"), title="Tea") for path in ("/a", "/b", "/deep/down/below/a")]
    folder.crawl(site.page("/", links=copies))
    assert [cli.json("why", url)["chosen_by"] for url in copies] == ["url", "url", "score"]


@pytest.mark.parametrize(("known", "pasted"), [("index.html", "/"), ("index.php", ""), ("", "/index.html")])
def test_a_directory_is_known_by_its_index_file(cli, site, folder, known, pasted):
    folder.crawl(page := site.page(f"/library/{known}"))
    story = cli.json("why", site.url(f"/library{pasted}"))
    assert (story["url"], story["state"]) == (page, "canonical")
    assert story["summary"].startswith(f"The crawl knows that address as {page}.")
