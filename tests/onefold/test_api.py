import asyncio
import os
import signal
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

import onefold
from onefold import Onefold, OnefoldError, UsageError
from tests.commands import stock


def test_the_three_jobs(site, data):
    folder, seen = Onefold(str(data)), []
    run = folder.crawl(stock(site), on_progress=seen.append)
    assert (run.ended, run.canonicals, bool(seen)) == ("finished", 3, True)
    assert [(hit.url, hit.duplicate_count) for hit in folder.search("copper").hits] == [
        (site.url("/kettle"), 4)
    ]
    assert [cluster.size for cluster in folder.clusters(reason="declared")] == [5]
    assert [row.url for row in folder.urls("failed")] == [site.url("/missing")]
    assert folder.why(site.url("/old")).canonical == site.url("/kettle")
    assert not folder.compare(site.url("/kettle"), site.url("/teapot")).together
    assert folder.crawl(refresh=True).new == 0


async def test_a_crawl_inside_a_running_event_loop(site, data):
    folder = Onefold(data)
    assert folder.crawl([stock(site)]).canonicals == 3
    assert folder.search("copper").total == 1


def test_interrupting_a_notebooks_crawl_stops_it_and_frees_the_folder(site, data):
    def stalled(_):
        os.kill(os.getpid(), signal.SIGINT)
        released.wait(30)

    async def cell():
        return Onefold(data).crawl(site.page("/", links=["/stalled"]))

    released = threading.Event()
    site.add("/stalled", stalled)
    with closing(asyncio.new_event_loop()) as loop, pytest.raises(KeyboardInterrupt):
        loop.run_until_complete(cell())
    released.set()
    site.page("/stalled")
    assert Onefold(data).crawl().canonicals == 2


def test_a_script_named_search_with_no_main_guard(site):
    Path("search.py").write_text(
        "from onefold import Onefold\n"
        "folder = Onefold()\n"
        f"folder.crawl({stock(site)!r})\n"
        "print(folder.search('copper').hits[0].title)\n"
    )
    done = subprocess.run([sys.executable, "search.py"], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("Kettle\n", "")


def test_mistakes_raise_our_errors(site, data):
    folder = Onefold(data)
    with pytest.raises(OnefoldError, match="no Onefold data"):
        folder.search("kettle")
    with pytest.raises(UsageError, match="max_pages"):
        folder.crawl(site.url(), max_pages=0)
    folder.crawl(site.page("/"))
    with pytest.raises(UsageError, match="limit"):
        folder.search("kettle", limit=-1)
    with pytest.raises(UsageError, match="canonical"):
        folder.urls("lost")
    with pytest.raises(UsageError, match="checksum"):
        folder.clusters(reason="same")


def test_every_export_exists_and_none_loads_before_it_is_named():
    assert all(getattr(onefold, name).__name__ == name for name in onefold.__all__)
    script = "import sys, onefold.store.errors; print('onefold.api' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_overrides_reports_text_and_exports(site, data, tmp_path):
    folder = Onefold(data)
    folder.crawl(stock(site))
    kettle, edited, teapot = site.url("/kettle"), site.url("/kettle-edited"), site.url("/teapot")
    assert folder.page(site.url("/old")).markdown.startswith("# Kettle\n\nA copper kettle sings.")
    assert folder.page(site.url("/missing")) is None
    assert site.url("/missing") in [finding.url for finding in folder.audit()]
    assert folder.stats().clusters == 1

    everything = folder.export(tmp_path / "all.jsonl")
    assert everything.rows == len(list(folder.pages())) == 3
    assert folder.export(tmp_path / "urls.csv").rows == len(folder.urls())
    assert folder.export(tmp_path / "all.warc.gz").rows > 3
    with pytest.raises(UsageError, match="jsonl"):
        folder.export(tmp_path / "urls.csv", since="1d")
    (tmp_path / "seeds.csv").write_text("my own")
    with pytest.raises(UsageError, match="not an export"):
        folder.export(tmp_path / "seeds.csv")

    assert folder.pin(edited)
    assert folder.why(kettle).canonical == edited
    assert folder.export(tmp_path / "new.jsonl", since=everything.until).removed == 1
    assert folder.split(edited)
    assert folder.merge(kettle, teapot)
    assert (folder.compare(kettle, edited).together, folder.compare(kettle, teapot).together) == (False, True)
    assert folder.merge(kettle, teapot, undo=True)
    assert not folder.compare(kettle, teapot).together
    with pytest.raises(OnefoldError, match="no rule"):
        folder.rule_off("none")
