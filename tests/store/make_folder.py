"""Has a release write a small data folder with every table in use, and packs it for `test_migration.py`.

    python -m tests.store.make_folder CHECKOUT

CHECKOUT holds the release's source, importable as `onefold`. Beside the folder go the release's own reports.
The script is written for the latest release.
"""

import os
import re
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from contextlib import chdir
from pathlib import Path

from tests import archives
from tests.commands import stock
from tests.site import Site, html, prose

REPORTS = ("urls", "rules", "stats")
_CONFIG = """
[crawl]
block = ['/blocked']
retries = 0
[crawl.hosts."{members}"]
username = "staff"
password_env = "MEMBERS_PASSWORD"
[dedup]
visits = 'visits.csv'
"""
_LEAVE = """
import datetime, pathlib, sys
from onefold.search.visitors.querylog import QueryLog
from onefold.store.records import Click, Override
from onefold.store.store import Store

with Store(pathlib.Path("data")) as store:
    store.inbox.leave(Click(sys.argv[1]))
    if sys.argv[2:]:  # work that a writer has yet to do
        store.inbox.leave(Override("split", (sys.argv[2],)))
        with store.write() as tables:
            tables.dirty.put(1, b"")
            tables.loose.put(1, b"")
            tables.index_log.put(tables.memberships[1].cluster, b"")
            *_, slow, card, twin = tables.pages.keys()
            tables.waiting.add(card, twin)
            tables.witnesses.put(slow, [(next(tables.rules.keys()), twin, card)])
            tables.unsettled.put(1, b"")
            tables.vectors.put(b"text" * 4, bytes(384))  # as if search by meaning had once been on
            tables.embedded.put(1, (tables.pages[1].seen.document, [b"text" * 4]))
        log, today = QueryLog(pathlib.Path("data")), datetime.date.today()
        log.keep_for(36_500, today)
        log.searched("copper kettle", 1, today)
        log.clicked("copper kettle", today)
        log.searched("marmalade", 0, today)
"""


def packed_folder(version):
    return Path(__file__).resolve().with_name(f"format-{version}.tar.xz")


def _fill_members(members, site):
    """Behind a password: a page of its own, a copy of a public one, and the only link to an open one."""
    shared = site.page("/shared/f3a9", f"The pangolin plan. {prose('plan')}", title="Plan")
    pages = {
        "/": html(f"Salaries of the ocelot team. {prose('pay')}", title="Pay", links=["/jug", shared]),
        "/jug": html(prose("jug"), title="jug"),
    }
    members.handler = lambda request: (
        pages.get(request.path) if request.headers["Authorization"] else (401, {}, "Sign in")
    )


def _fill(site, other):
    stock(site)
    for name in ("cup", "jug"):
        site.page(f"/{name}", prose(name), title=name)
        site.page(f"/{name}-copy", prose(name), title=name)
    site.page("/saucer", title="Saucer")
    site.add("/down", status=503)
    story = prose("story", 400)
    site.page("/story", story, title="Harbour reopens")
    other.page("/", f"{story} From the wire.", title="Ships are back")

    def answer(request):
        # Enough notes for a compression dictionary, and cards that have no URL without a session.
        found = re.match(r"/(?:note|card)/\d+", request.path)
        return found and html(prose(found[0], 12), title=found[0], footer=prose("footer", 24))

    site.handler = answer
    links = [f"/note/{number}" for number in range(240)] + [f"/note/{n}?view=x{n}" for n in range(30)]
    links += [f"/card/{number}?sid={number}f3ac91{end}" for number in range(30) for end in "ab"]
    links += ["/cup", "/cup-copy", "/jug", "/jug-copy", "/saucer", "/down", "/story", "/blocked"]
    site.page("/withdrawn", f"The quokka offer. {prose('offer')}", title="Offer")
    links.append("/withdrawn")
    site.page("/more", title="More", links=links)


def _write(site, other, members, python):
    def onefold(*arguments):
        command = [*python, "-m", "onefold", *map(str, arguments), "--data", "data"]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout

    Path("config.toml").write_text(_CONFIG.format(members=members.url("")))
    Path("visits.csv").write_text(f"url,visits\n{site.url('/teapot')},12\n")
    onefold("crawl", site.url(), site.url("/more"), other.url(), members.url())
    site.add("/withdrawn", status=410)
    site.page("/saucer", f"Now with a gilded rim. {prose('rim')}", title="Saucer")
    onefold("crawl", "--refresh")
    kept = archives.response("http://archive.test/", archives.page("samovar"))
    archives.save(Path("old.warc"), kept, archives.revisit("http://archive.test/lost", b"elsewhere"))
    onefold("import", "old.warc")
    subprocess.run([*python, "-c", _LEAVE, site.url("/teapot")], check=True)
    onefold("pin", site.url("/kettle-copy"))
    onefold("split", site.url("/cup-copy"))
    onefold("merge", site.url("/story"), members.url())
    onefold("merge", site.url("/teapot"), site.url("/saucer"))
    onefold("rules", "--off", re.search(rb'"id": "(\w+)"[^\n]*view', onefold("rules", "--json"))[1].decode())

    released = threading.Event()  # a crawl that is killed leaves a frontier
    slow = ["/slow", "/card/99?sid=99f3ac91a", "/card/99?sid=99f3ac91b"]
    for path in slow:
        site.add(path, lambda request: released.wait(60) and None)
    late = site.page("/late", title="Late", links=slow)
    with subprocess.Popen([*python, "-m", "onefold", "crawl", late, "--data", "data"]) as crawl:
        while b"/slow" not in onefold("urls") or b"view=x29" in onefold("urls", "--state", "queued"):
            time.sleep(0.2)
        time.sleep(3)
        crawl.kill()
    released.set()
    subprocess.run([*python, "-c", _LEAVE, site.url("/teapot"), site.url("/jug-copy")], check=True)
    for report in REPORTS:
        Path(f"{report}.jsonl").write_bytes(onefold(report, "--json"))


def _portable(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return None if member.name.endswith("lock") else member


def main():
    os.environ["PYTHONPATH"] = str(Path(sys.argv[1]).resolve())
    os.environ["MEMBERS_PASSWORD"] = "open sesame"
    with (
        Site() as site,
        Site("127.0.0.2") as other,
        Site("127.0.0.3") as members,
        tempfile.TemporaryDirectory() as scratch,
        chdir(scratch),
    ):
        _fill(site, other)
        _fill_members(members, site)
        _write(site, other, members, [sys.executable, "-P"])
        target = packed_folder(Path("data/FORMAT").read_text().strip())
        with tarfile.open(target, "w:xz") as archive:
            for name in ("data", *(f"{report}.jsonl" for report in REPORTS)):
                archive.add(name, filter=_portable)
    print(f"Wrote {target.name}, {target.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
