"""The audit as an owner works with it: one site, accepted findings, CI, and the pages."""

import csv
import json
import os

import pytest
from selectolax.lexbor import LexborHTMLParser

from onefold import Onefold, OnefoldError
from tests.commands import Commands, started
from tests.search.web.conftest import serving
from tests.site import prose

FOOTER = '<a href="/privacy">&lt;script&gt;alert(1)&lt;/script&gt;</a>'
PATHS = [f"/{n}" for n in range(55)]


@pytest.fixture
def cli(site, other_site, folder, capsys):
    for path in PATHS:
        site.page(path, title=path, footer=FOOTER)
    site.page("/", title="Home", links=PATHS)
    folder.crawl(site.url(), other_site.page("/", prose("other"), title="Other", links=["/old"]))
    return Commands(folder.path, capsys)


def errors(cli, *flags):
    return [row["url"] for row in cli.rows("audit", "--kind", "errors", *flags)]


def test_each_form_takes_a_host_and_names_an_unknown_one(cli, site, other_site, folder):
    assert errors(cli) == [site.url("/privacy"), other_site.url("/old")]
    assert errors(cli, "--host", other_site.url()) == [other_site.url("/old")]
    for command in ("audit", "fixes", "changes"):
        assert "nowhere.test is unknown" in cli.refusal(1, command, "--host", "nowhere.test")
        with pytest.raises(OnefoldError, match="unknown"):
            getattr(Onefold(folder.path), command)(host="nowhere.test")
    with serving(folder.path) as client:
        for path in ("/audit", "/audit.csv", "/audit.html", "/api/audit", "/changes", "/changes.csv"):
            assert site.url("/1") in client.get(path).text
            reply = client.get(path, host=other_site.host)
            assert other_site.url() in reply.text and site.url() not in reply.text
            assert client.get(path, host="nowhere.test").status == 404
        assert "is unknown" in client.get("/fixes", host="nowhere.test").text


def test_every_source_of_a_finding_can_be_reached(cli, site, folder):
    rows = csv.DictReader(
        cli.text("audit", "--csv", "--host", site.host, "--kind", "broken-link").splitlines()
    )
    sources = [row["source"] for row in rows]
    assert sources == sorted(map(site.url, PATHS))
    assert cli.rows("audit")[0]["sources"] == Onefold(folder.path).audit()[0].sources == sources
    with serving(folder.path) as client:
        first = client.get(client.get("/audit").select("a[href*='/audit?id=']")[0].attrs["href"])
        second = client.get(first.select("a[rel=next]")[0].attrs["href"])
    assert first.texts("ol.rows a.url") + second.texts("ol.rows a.url") == sources


def test_an_accepted_finding_stays_accepted_until_it_is_undone(cli, site, other_site, folder):
    name = cli.rows("audit")[0]["id"]
    assert f"[{name}]" in cli.text("audit")
    assert site.url("/privacy") in cli.text("accept", name)
    site.page("/", title="Home", links=[*PATHS, site.page("/new", title="New", footer=FOOTER)])
    folder.crawl(refresh=True)
    folder.rebuild()
    assert (errors(cli), errors(cli, "--accepted")) == ([other_site.url("/old")], [site.url("/privacy")])
    assert cli.run("audit", "--fail-on", "errors", "--host", site.host).code == 0
    assert "Left out as accepted: 1 finding." in cli.text("audit")
    assert site.url("/privacy") in cli.text("overrides")
    assert cli.rows("changes", "--kind", "finding-fixed") == []
    assert Onefold(folder.path).accept(name, undo=True) and len(errors(cli)) == 2
    assert "no finding" in cli.refusal(1, "accept", "0123456789ab")


def test_the_page_accepts_and_reopens(cli, folder):
    def press(client, page):
        inputs = page.select("ol.rows form")[0].css("input")
        assert (
            client.post("/overrides", **{each.attrs["name"]: each.attrs["value"] for each in inputs}).status
            == 303
        )

    with serving(folder.path) as client:
        press(client, client.get("/audit"))
        assert len(errors(cli)) == 1
        press(client, client.get("/audit", accepted=1))
    assert len(errors(cli)) == 2


def test_fail_on_takes_a_severity_or_kinds(cli):
    expected = {"errors": 1, "warnings": 1, "thin, orphan": 0, "thin,Broken-Link": 1, "typos": 2, "": 2}
    assert {what: cli.run("audit", "--fail-on", what).code for what in expected} == expected
    assert cli.run("audit").code == 0


def test_fail_on_holds_when_the_reader_stops_early(cli, folder):
    unread, written = os.pipe()
    os.close(unread)
    arguments = ("audit", "--fail-on", "errors", "--data", folder.path)
    unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}  # or Python itself exits 120 for the closed stderr
    with started(*arguments, stdout=written, stderr=written, env=unbuffered) as process:
        os.close(written)
        assert process.wait() == 1


def test_a_baseline_leaves_only_what_is_new(cli, site, folder, tmp_path):
    lines, rows, known = cli.text("audit", "--json"), cli.rows("audit"), tmp_path / "known.json"
    as_saved = (lines.encode(), lines.replace("\n", "\r\n\r\n").encode("utf-16"), lines.encode("utf-8-sig"))
    for saved in (*as_saved, json.dumps(rows).encode(), json.dumps(rows, indent=2).encode()):
        known.write_bytes(saved)
        assert "Nothing new to fix" in cli.text("audit", "--baseline", known, "--fail-on", "notes")
    site.page("/", title="Home", links=[*PATHS, site.page("/new", title="New", footer=FOOTER), "/typo"])
    folder.crawl(refresh=True)
    assert [(each.kind, each.url, each.count) for each in Onefold(folder.path).audit(baseline=known)] == [
        ("broken-link", site.url("/typo"), 1),
        ("missing-description", site.url("/new"), 1),
    ]
    assert cli.run("audit", "--baseline", known, "--fail-on", "errors").code == 1
    known.write_text(f"{lines}<<<<<<< HEAD\n")
    assert f"line {len(rows) + 1}:" in cli.refusal(2, "audit", "--baseline", known)
    known.write_text(cli.text("audit", "--csv"))
    assert "audit --json" in cli.refusal(2, "audit", "--baseline", known)
    assert "Cannot read" in cli.refusal(2, "audit", "--baseline", tmp_path / "absent")


def test_the_report_to_mail_loads_nothing_and_keeps_text_as_text(cli, site, tmp_path):
    cli.text("audit", "--html", tmp_path / "report.html")
    for text in (cli.text("audit", "--html"), (tmp_path / "report.html").read_text()):
        report = LexborHTMLParser(text)
        assert not report.css("script, link, img, [src], a[href^='/']")
        assert "Error: Broken links (2)" in report.css_first("h2").text()
        assert "<script>alert(1)</script>" in report.body.text() and "35 more" in report.body.text()
