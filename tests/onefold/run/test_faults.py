"""A kill, a dead worker, a full disk or a lost index changes nothing in what a crawl comes to."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.commands import ONEFOLD, started
from tests.faults import copied_before_each_commit, fill, outcome
from tests.folder import Folder
from tests.site import prose

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

SIGNAL_IN_PHASE = """
import os, pathlib, sys
from onefold import cli
from onefold.cli.progress import StatusLine

phase, number, *arguments = sys.argv[1:]
StatusLine.show_run = lambda _, progress: progress.phase == phase and os.kill(os.getpid(), int(number))
sys.exit(cli.main(arguments))
"""
TERMINATED_SCRIPT = """
import os, signal, sys, onefold

terminate = lambda run: run.phase == "fetching" and os.kill(os.getpid(), signal.SIGTERM)
onefold.Onefold(sys.argv[1]).crawl(sys.argv[2], on_progress=terminate)
"""


@pytest.fixture
def seed(site):
    return fill(site, 30)


@pytest.fixture
def expected(seed, tmp_path):
    undisturbed = Folder(tmp_path / "undisturbed")
    undisturbed.crawl(seed)
    result = outcome(undisturbed)
    assert (result["check"], result["hits"]) == ([], (24, 3))
    return result


@contextmanager
def held_at(site, path, *arguments):
    """A command in another process, which waits for its answer to `path` until the block ends."""
    reached, released, answer = threading.Event(), threading.Event(), site.routes[path]

    def hold(request):
        reached.set()
        released.wait(60)
        return answer

    site.add(path, hold)
    with started(*arguments) as process:
        try:
            assert reached.wait(60)
            yield process
        finally:
            released.set()
        assert "Traceback" not in process.communicate(timeout=60)[1]


def children_of(process):
    files = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(pid) for file in files for pid in file.read_text().split()]


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.mark.slow
def test_a_crawl_cut_short_before_any_commit_resumes_to_the_same_result(seed, expected, folder):
    with copied_before_each_commit(folder) as copies:
        folder.crawl(seed)
    assert len(copies) >= 6
    for copy in copies:
        copy.crawl(seed)
        assert outcome(copy) == expected, copy.path.name


@pytest.mark.slow
def test_so_does_a_refresh(site, seed, folder):
    folder.crawl(seed, config="[crawl.recrawl]\nkeep_versions = 1")
    site.add("/page-10", status=410)
    site.page("/page-23", f"Kettle. {prose('new')}", links=[site.page("/added")])
    with copied_before_each_commit(folder) as copies:
        folder.crawl(refresh=True)
    expected = outcome(folder)
    once_more = Counter({url: 1 if url.endswith("/added") else 2 for url in expected.pop("captures")})
    with folder.tables() as tables:
        stored = len(tables.bodies), len(tables.documents)
    for copy in copies[1:]:  # the first is from before the refresh had begun
        with copy.tables() as tables:
            before = Counter(each.url for each in tables.captures.values() if each.role == "page")
        site.log.clear()
        copy.crawl()
        found = outcome(copy)
        captures = found.pop("captures")
        assert found == expected, copy.path.name
        assert captures == before + Counter(map(site.url, site.page_requests)) >= once_more
        # Only the two answers that awaited their verdict, and their controls, are asked for again.
        assert (captures - once_more).total() <= 2 + 5
        with copy.tables() as tables:
            assert (len(tables.bodies), len(tables.documents)) == stored


@pytest.mark.parametrize(
    ("phase", "number", "status"),
    [
        ("settling", signal.SIGKILL, -signal.SIGKILL),
        ("indexing", signal.SIGINT, 130),
        ("fetching", signal.SIGTERM, 130),
    ],
)
@pytest.mark.slow
def test_a_signal_in_any_phase_loses_nothing(seed, expected, folder, phase, number, status):
    command = [sys.executable, "-c", SIGNAL_IN_PHASE, phase, str(int(number))]
    done = subprocess.run([*command, "crawl", seed, "--data", folder.path], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)
    with folder.tables() as tables:
        assert tables.recall("progress", dict)["ended"] == ("interrupted" if phase == "fetching" else None)
    folder.crawl()
    assert outcome(folder) == expected


@pytest.mark.slow
def test_sigterm_ends_a_program_that_crawls(seed, expected, folder):
    done = subprocess.run([sys.executable, "-c", TERMINATED_SCRIPT, folder.path, seed])
    assert done.returncode == -signal.SIGTERM
    folder.crawl()
    assert outcome(folder) == expected


@linux_only
@pytest.mark.slow
def test_a_killed_sitemap_crawl_leaves_no_worker_and_resumes(site, folder):
    paths = [f"/listed-{number}" for number in range(30)]
    entries = "".join(f"<url><loc>{site.page(path)}</loc></url>" for path in paths)
    site.add("/sitemap.xml", f"<urlset>{entries}</urlset>", headers={"Content-Type": "application/xml"})
    with held_at(site, paths[9], "crawl", site.page("/"), "--data", folder.path) as process:
        workers = children_of(process)
        process.kill()
    deadline = time.monotonic() + 30
    while any(map(is_running, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    folder.crawl()
    assert workers
    assert (folder.canonicals(site), folder.check()) == ({"/", *paths}, [])
    assert set(outcome(folder)["captures"].values()) == {1}


@linux_only
@pytest.mark.slow
def test_a_dead_worker_costs_no_page(site, seed, expected, folder):
    with held_at(site, "/page-2", "crawl", seed, "--data", folder.path) as process:
        for worker in children_of(process):
            os.kill(worker, signal.SIGKILL)
    assert (process.returncode, outcome(folder)) == (0, expected)


@pytest.mark.parametrize(
    "share", [0.5, *(pytest.param(each, marks=pytest.mark.slow) for each in (0.02, 0.9))]
)
def test_a_full_disk_gets_one_line_and_loses_nothing(seed, expected, folder, tmp_path, share):
    # The file's own size varies with the number of commits, but it can never be less than what it holds.
    with Folder(tmp_path / "undisturbed").tables() as tables:
        entries = (entry for table in tables.handles.values() for entry in tables.txn.cursor(table))
        room = int(sum(len(key) + len(value) for key, value in entries) * share)
    done = subprocess.run(
        [*ONEFOLD, "crawl", seed, "--data", folder.path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "space" in line
    folder.crawl(seed)
    assert outcome(folder) == expected


def truncate_files(index):
    for path in filter(Path.is_file, index.rglob("*")):
        os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize("damage", [shutil.rmtree, truncate_files])
def test_a_lost_index_is_rebuilt_from_the_store(site, expected, tmp_path, damage):
    folder = Folder(tmp_path / "undisturbed")
    damage(folder.path / "index")
    assert folder.check() != []
    assert folder.crawl().requests == 0
    assert outcome(folder) == expected
