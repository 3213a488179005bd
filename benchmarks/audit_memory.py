"""Peak private memory of `audit` and `changes` on a large folder. Linux only.

The folder is written directly, since a crawl of this size takes far longer than what is measured. Every page
has a broken link in its footer, an image with no alt text, a title of its own and no description. One page in
ten has a look-alike.
"""

import argparse
import random
import struct
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from benchmarks.measuring import MB, ONEFOLD, measure, verdict
from onefold.search.reports.history.baseline import record_changes, take_baseline
from onefold.store.clusters import Cluster, Membership
from onefold.store.documents import Document, Markup, pack_document
from onefold.store.lmdb.packing import pack
from onefold.store.progress import Progress
from onefold.store.records import Fingerprint, Links, Observation, Page, Stage
from onefold.store.store import Store
from onefold.store.tables import Tables

MOST_MEMORY = 300 * MB
LINKS = 20
COMMANDS = (["audit"], ["audit", "--json"], ["audit", "--csv"], ["changes"], ["changes", "--json"])


def add_page(tables: Tables, number: int, pages: int) -> None:
    title, text = f"Page {number}", number.to_bytes(12)
    markup = Markup(ids=["top"], images=["/logo.png"], images_without_alt=["/logo.png"], h1_count=1)
    key, packed = pack_document(
        Document(title, title, [title], [], "", markup=msgspec.msgpack.encode(markup))
    )
    tables.documents.keep(key, packed)
    chance = random.Random(number // 2 if number % 20 < 2 else -number)
    tables.fingerprints.put(text, Fingerprint(0, chance.randbytes(96), 200, title, chance.randbytes(256)))
    seen = Observation(number, 0.0, 200, media_type="text/html", text=text, document=key, title=title)
    url = f"https://example.com/section-{number % 100}/an-article-with-the-number-{number}"
    tables.pages.append(number, Page(url, stage=Stage.DONE, seen=seen))
    targets = [1, *(2 + (number * 7919 + step * 104_729) % pages for step in range(1, LINKS))]
    anchors = pack(b"\n".join([b"More"] * LINKS))
    tables.links.put(number, Links(struct.pack(f"<{LINKS}I", *targets), bytes(LINKS), b"", anchors))
    tables.memberships.put(number, Membership(f"{number:016x}", number))
    tables.clusters.put(f"{number:016x}", Cluster([number]))


def write_folder(path: Path, pages: int) -> None:
    run = Progress("crawl", time.time())
    with Store(path, create=True) as store, store.write() as tables:
        take_baseline(tables, run)
        missing = Observation(1, 0.0, 404, failure="http-404")
        tables.pages.append(1, Page("https://example.com/privacy", stage=Stage.DONE, seen=missing))
        for number in range(2, pages + 2):
            add_page(tables, number, pages)
            if number % 10_000 == 0:
                tables.checkpoint()
        record_changes(tables, run)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000)
    pages, peak = parser.parse_args().pages, 0
    with tempfile.TemporaryDirectory() as name:
        write_folder(Path(name, "onefold-data"), pages)
        for command in COMMANDS:
            measured = measure([*ONEFOLD, *command], Path(name))
            print(f"{' '.join(command):<16}{measured.memory // MB:>5} MB {measured.cpu:>7.1f} CPU s")
            peak = max(peak, measured.memory)
    print(f"{pages:,} pages: at most {MOST_MEMORY // MB} MB: {verdict(peak <= MOST_MEMORY)}")
    return int(peak > MOST_MEMORY)


if __name__ == "__main__":
    sys.exit(main())
