"""The content manager's CPU time on a folder of HTML files, with and without fingerprints.

It ends with a digest of all the readings, which a change made for speed must leave as it is.

python -m benchmarks.reading /usr/share/doc/openjdk-17-doc/api [--every N]
"""

import argparse
import asyncio
import time
from pathlib import Path

import msgspec
import xxhash

from onefold.crawler.messages import Response
from onefold.crawler.settings import CrawlSettings
from onefold.crawler.workers.stream import open_stream
from onefold.dedup.text.fingerprints import analyse
from onefold.store.documents import unpack_document

FETCHED = 1_800_000_000
HEADERS = [("Content-Type", "text/html")]


async def read_all(responses, cluster):
    futures = []
    async with open_stream(CrawlSettings(workers=1), cluster) as stream:
        started = time.process_time()
        for response in responses:
            if stream.full:
                await futures[-1]
            futures.append(stream.submit(response))
        return await asyncio.gather(*futures), time.process_time() - started


def digest_of(readings):
    timeless = [msgspec.structs.replace(reading, cpu=0) for reading in readings]
    return xxhash.xxh3_64_hexdigest(msgspec.msgpack.encode(timeless))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="read only every Nth file")
    parser.add_argument("--cluster", help="the address of a Dask scheduler")
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.rglob("*.html"))[:: arguments.every]
    responses = [
        Response(f"http://site.test{path}", FETCHED, 200, "", HEADERS, path.read_bytes()) for path in paths
    ]
    readings, sending = asyncio.run(read_all(responses, arguments.cluster))
    documents = [unpack_document(reading.packed_document) for reading in readings if reading.packed_document]
    started = time.process_time()
    for document in documents:
        analyse(document, "http://site.test/")
    fingerprints = time.process_time() - started
    reading = sum(reading.cpu for reading in readings)

    print(
        f"{len(paths):,} pages of {sum(len(r.body) for r in responses) // len(paths):,} bytes; CPU ms a page:"
    )
    for name, seconds in (
        ("in the worker", reading),
        ("  of which fingerprints, measured apart", fingerprints),
        ("  and all else", reading - fingerprints),
        ("in the coordinator, to send and receive", sending),
    ):
        print(f"{name:42}{seconds * 1000 / len(paths):6.2f}")
    print(f"Digest of the readings: {digest_of(readings)}")


if __name__ == "__main__":
    main()
