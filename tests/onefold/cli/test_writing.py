"""The commands that change a folder."""

import signal
import threading
from pathlib import Path

from tests.archives import response
from tests.commands import Commands, started, stock
from tests.site import html, prose


def test_the_summary_says_what_happened_and_what_to_type(cli, site, data):
    summary = cli.text("crawl", stock(site))
    for said in (
        "nothing is left to fetch",
        "3 pages, with 4 duplicates folded in",
        "1 robots: robots.txt does not allow it",
        "1 predicted by URL rules",
        f"onefold search WORDS --data {data}",
        f"onefold crawl --verify --data {data}",
        f"onefold urls --state failed --data {data}",
    ):
        assert said in summary
    assert "onefold crawl --refresh" in cli.text("crawl")


def test_a_limited_crawl_says_so_and_resumes(cli, site):
    assert "stopped at its page limit" in cli.text("crawl", stock(site), "--max-pages", 2)
    assert cli.rows("urls", "--state", "queued")
    run = cli.json("crawl")
    assert (run["ended"], run["canonicals"], run["queued"]) == ("finished", 3, 0)


def test_seeds_come_from_a_file_and_depth_0_fetches_only_them(cli, site):
    stock(site)
    Path("seeds.txt").write_bytes(f"\ufeff# mine\r\n{site.url('/')}\r\n\r\n{site.host}/teapot\r\n".encode())
    cli.text("crawl", "--seeds", "seeds.txt", "--max-depth", 0, "--delay", 0, "--concurrency", 2)
    assert sorted(site.page_requests) == ["/", "/teapot"]


def test_refresh_reports_changes_and_due_waits(cli, site):
    cli.text("crawl", stock(site))
    site.page("/teapot", prose("another"), title="Teapot")
    site.add("/kettle-copy", status=410)
    assert cli.json("crawl", "--due")["fetched"] == 0
    summary = cli.text("crawl", "--refresh")
    assert "1 changed" in summary
    assert "1 gone" in summary


def test_verify_fetches_what_was_predicted(cli, site):
    cli.text("crawl", stock(site))
    assert "/kettle?utm_source=mail" not in site.requests
    cli.text("crawl", "--verify")
    assert "/kettle?utm_source=mail" in site.requests


def test_a_rule_is_switched_off_and_on(cli, site):
    cli.text("crawl", stock(site))
    rule = cli.json("rules")["id"]
    cli.text("rules", "--off", rule)
    assert cli.json("rules")["state"] == "off"
    assert cli.json("why", site.url("/kettle?utm_source=mail"))["state"] == "queued"
    assert cli.json("rules", "--on", rule) == {"rule": rule, "off": False, "applied": True}
    assert cli.json("rules")["state"] == "active"


def test_overrides_apply_outlive_a_rebuild_and_are_undone(cli, site):
    cli.text("crawl", stock(site))
    kettle, copy, teapot = map(site.url, ("/kettle", "/kettle-copy", "/teapot"))
    assert "It represents 4 other URLs" in cli.text("pin", copy)
    assert "Rebuild finished" in cli.text("rebuild")
    story = cli.json("why", copy)
    (pin,) = story["overrides"]
    assert (story["chosen_by"], pin["kind"], pin["urls"], pin["in_force"]) == ("pin", "pin", [copy], True)
    cli.text("pin", copy, "--undo")
    assert cli.json("why", copy)["canonical"] == kettle
    assert "It has no duplicate" in cli.text("split", copy)
    assert cli.json("merge", kettle, teapot)["applied"]
    assert cli.json("why", kettle, teapot)["rule"] == "manual"
    cli.text("merge", "--undo", kettle, teapot)
    assert not cli.json("why", kettle, teapot)["together"]
    cli.text("check")


def test_an_archive_goes_out_and_in(cli, site, capsys):
    cli.text("crawl", stock(site))
    outcome = cli.run("export", "first.warc.gz")
    assert (outcome.code, "--verify" in outcome.err) == (0, True)
    assert "against first.warc.gz" in cli.text("export", "second.warc.gz", "--against", "first.warc.gz")
    assert cli.json("stats")["repeats"]["against"] == ["first.warc.gz"]
    other = Commands("other", capsys)
    assert "Import finished" in other.text("import", "first.warc.gz")
    assert other.json("search", "copper")["total"] == 1


def test_a_damaged_archive_ends_with_exit_1(cli, site, capsys):
    cli.text("crawl", stock(site))
    cli.text("export", "whole.warc.gz")
    Path("cut.warc.gz").write_bytes(Path("whole.warc.gz").read_bytes()[:-100])
    outcome = Commands("other", capsys).run("import", "cut.warc.gz")
    assert outcome.code == 1
    assert "cut.warc.gz" in outcome.err


def test_ctrl_c_ends_with_130_and_a_second_crawl_is_turned_away(cli, site, data):
    asked, released = threading.Event(), threading.Event()

    def slow(_):
        asked.set()
        released.wait(30)
        return html(prose("slow"))

    site.add("/slow", slow)
    with started("crawl", site.page("/", links=["/slow"]), "--data", data) as process:
        assert asked.wait(30)
        assert "Another onefold command is writing" in cli.refusal(1, "crawl", site.url())
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=30)
    released.set()
    assert (process.returncode, "Traceback" in err) == (130, False)
    assert "Crawl interrupted" in out
    assert cli.json("crawl")["canonicals"] == 2


def test_the_summary_counts_assets_apart_from_pages(cli, site):
    site.add("/logo.png", b"\x89PNG", headers={"Content-Type": "image/png"})
    seed = site.page("/", f'{prose("home")} <img src="/logo.png">')
    assert "1 page, beside 1 asset kept" in cli.text("crawl", seed, "--assets")


def test_an_import_says_what_the_archive_lacks(cli):
    page = html(prose("home"), links=["/elsewhere"]).encode()
    Path("pages.warc").write_bytes(response("http://site.test/", page))
    assert "1 scope: the archive links to it, but does not hold it" in cli.text("import", "pages.warc")


def test_export_asks_for_its_file_before_against(cli):
    assert "before --against" in cli.refusal(2, "export", "--against", "old.warc.gz", "new.warc.gz")
    assert "Name the file" in cli.refusal(2, "export")


def test_a_pin_during_a_crawl_is_applied_by_it(cli, site, data):
    cli.text("crawl", stock(site))
    asked, pinned = threading.Event(), threading.Event()

    def answer_once_pinned(request):
        asked.set()
        pinned.wait(30)
        return html(prose("slow"))

    with started("crawl", site.add("/slow", answer_once_pinned), "--data", data) as crawl:
        assert asked.wait(30)
        assert not cli.json("pin", site.url("/kettle-copy"))["applied"]
        pinned.set()
        assert crawl.wait(30) == 0
    assert cli.json("why", site.url("/kettle"))["canonical"] == site.url("/kettle-copy")
    assert cli.json("check")["ok"]
