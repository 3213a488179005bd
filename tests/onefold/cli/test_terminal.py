"""Output in real terminals and pipes."""

import csv
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.commands import ONEFOLD, started, stock
from tests.site import prose

ODD_TITLE = "=1+1 \x1b[2J\x1b]0;title\x07 \u202e [bold]самовар[/bold]"


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "100"}
    with started(*arguments, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux reports the end
            while chunk := os.read(ours, 65536):
                shown += chunk
        os.close(ours)
        assert process.wait() == 0, shown
    return shown.decode()


def crawl_odd_page(cli, site):
    text = f"samovar \x1b[2J {prose('odd')}"
    site.page("/copy", f"{text} \x1b];title\x07", title=ODD_TITLE, head='<link rel="canonical" href="/">')
    cli.text("crawl", site.page("/", text, title=ODD_TITLE, links=["/copy"]))


def test_crawled_text_stays_text(cli, site, data):
    crawl_odd_page(cli, site)
    for command in (["search", "samovar"], ["clusters"], ["why", site.url()], ["urls", "--json"]):
        shown = on_a_terminal(*command, "--data", data)
        assert "[bold]самовар[/bold]" in shown
        assert not any(code in shown for code in ("\x1b[2J", "\x1b]", "\x07", "\u202e"))
    assert "\x1b" not in cli.text("why", site.url(), site.url("/copy"))
    cli.text("export", "out.csv")
    assert next(csv.DictReader(Path("out.csv").read_text().splitlines()))["title"].startswith("'=1+1")


def test_a_terminal_without_unicode(cli, site, data):
    crawl_odd_page(cli, site)

    def run(*arguments):
        environment = os.environ | {"PYTHONIOENCODING": "ascii"}
        return subprocess.check_output([*ONEFOLD, *arguments, "--data", data], env=environment).decode(
            "ascii"
        )

    assert "???????" in run("search", "samovar")
    assert "#" in run("stats")
    assert "самовар" in json.loads(run("search", "samovar", "--json"))["hits"][0]["title"]


def test_progress_is_live_on_a_terminal(site, data):
    shown = on_a_terminal("crawl", stock(site), "--data", data)
    assert "8 fetched  0 queued  4 folded  1 failed" in shown
    assert "Crawl finished" in shown


def test_a_closed_pipe_is_quiet(stocked):
    unread, written = os.pipe()
    os.close(unread)
    with started("urls", "--data", stocked[1], stdout=written) as process:
        os.close(written)
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_search_loads_nothing_heavy(stocked):
    script = (
        "import sys; from onefold.cli import main; main(['search', 'kettle', '--data', sys.argv[1]]);"
        "print({'numpy', 'aiohttp', 'selectolax', 'jinja2', 'w3lib', 'rich'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, stocked[1]], text=True)
    assert printed.endswith("2 results.\nset()\n")
