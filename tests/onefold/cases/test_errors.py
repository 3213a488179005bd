"""What a user sees when something is wrong: one line, the right exit status, and nothing lost."""

import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.site import html, prose

COMMAND = (sys.executable, "-m", "onefold")


def onefold(*arguments):
    return subprocess.run(
        [*COMMAND, *arguments, "--data", "data"], capture_output=True, text=True, timeout=120
    )


def refusal(status, *arguments):
    done = onefold(*arguments)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    (line,) = done.stderr.splitlines()
    return line


@contextmanager
def crawl_held_midway(site):
    """A crawl of 21 pages in another process, whose server holds the tenth back until the block ends."""
    reached, released = threading.Event(), threading.Event()

    def hold(request):
        reached.set()
        released.wait(60)
        return html(prose("held"))

    paths = [f"/page-{number}" for number in range(20)]
    for path in paths:
        site.page(path)
    site.add(paths[10], hold)
    seed = site.page("/", links=paths)
    arguments = [*COMMAND, "crawl", seed, "--data", "data", "--concurrency", "1"]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert reached.wait(60)
            yield process
        finally:
            released.set()
            assert "Traceback" not in process.communicate(timeout=60)[1]


def test_seeds_come_from_arguments_a_file_or_the_config(site, folder):
    Path("config.toml").write_text(f'[crawl]\nseeds = ["{site.page("/a/")}"]')
    Path("seeds.txt").write_text(f"\ufeffurl\r\n{site.page('/b/').removeprefix('http://')}\r\n")
    for arguments in ([], ["--seeds", "seeds.txt"], [site.page("/c/")]):
        assert onefold("crawl", *arguments).returncode == 0
    assert folder.canonicals(site) == {"/a/", "/b/", "/c/"}


def test_ctrl_c_loses_nothing_and_crawl_resumes(site, folder):
    with crawl_held_midway(site) as process:
        process.send_signal(signal.SIGINT)
        process.wait(60)
    assert len(folder.canonicals()) < 21
    assert onefold("crawl").returncode == 0
    assert (len(folder.canonicals()), folder.check()) == (21, [])
    assert site.requests.count("/") == 1  # only what was under way is asked for again


def test_a_second_crawl_on_one_folder(site, folder):
    with crawl_held_midway(site) as process:
        assert "another" in refusal(1, "crawl").lower()
    assert (process.returncode, len(folder.canonicals())) == (0, 21)


@pytest.mark.parametrize("url", ["ftp://127.0.0.1/", "http://[bad", "not a url"])
def test_a_bad_url(url, data):
    assert url in refusal(2, "crawl", url)
    assert not data.exists()


@pytest.mark.parametrize("setting", ["max_page = 5", 'max_pages = "5"'])
def test_a_misspelt_or_mistyped_setting(site, data, setting):
    Path("config.toml").write_text(f"[crawl]\n{setting}")
    assert "crawl.max_pages" in refusal(2, "crawl", site.page("/"))
    assert (site.requests, data.exists()) == ([], False)


def test_an_unreachable_seed_leaves_the_folder_as_it_was(site, folder, crawl):
    crawl(site.page("/", "kettle"))
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{bound.getsockname()[1]}"
        line = refusal(1, "crawl", host)
    assert host in line
    assert "refused" in line
    assert folder.search("kettle").total == 1


def test_a_missing_folder(data):
    assert "onefold crawl" in refusal(1, "search", "kettle")
    assert not data.exists()


def test_a_folder_of_a_newer_format(site, data, folder, crawl):
    crawl(site.page("/", "kettle"))
    current = (data / "FORMAT").read_text()
    (data / "FORMAT").write_text(
        "".join("999" if character.isdigit() else character for character in current)
    )
    for arguments in (["search", "kettle"], ["crawl"]):
        assert "Upgrade Onefold" in refusal(1, *arguments)
    (data / "FORMAT").write_text(current)
    assert folder.search("kettle").total == 1


def test_a_busy_port(site, crawl):
    crawl(site.page("/"))
    assert "--port" in refusal(1, "serve", "--port", site.host.partition(":")[2])
