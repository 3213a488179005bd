"""Measures a crawl of a folder of HTML, served on loopback: python -m benchmarks.own_site FOLDER.

It gives the pages found, the data folder's size, the requests that a mirror adds, and the words lost.
It also lists the duplicates that are not the same bytes: read them to count wrong merges.
"""

import argparse
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks import words
from benchmarks.measuring import ONEFOLD, bytes_on_disk, crawl, measure


class Files(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        """The log would bury the figures."""


def serve(folder: Path, host: str) -> str:
    server = ThreadingHTTPServer((host, 0), partial(Files, directory=folder))
    server.socket.listen(128)  # A crawl opens more connections at once than the default allows.
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://{host}:{server.server_port}/"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not (folder / "index.html").is_file():
        parser.error(f"{folder} has no index.html to start from")
    site, mirror = serve(folder, "127.0.0.1"), serve(folder, "127.0.0.2")
    with tempfile.TemporaryDirectory() as scratch, words.sync_playwright() as playwright:
        alone = Path(scratch, "alone")
        summary, both = crawl(alone, site)[1], crawl(Path(scratch, "both"), site, mirror)[1]
        share = bytes_on_disk(alone / "onefold-data") / summary["bytes"]
        print(f"{summary['new']} pages; the data folder is {share:.0%} of the bytes fetched")
        print(f"{summary['requests']} requests, and {both['requests']} with a mirror")
        for reason in ("text", "near", "declared", "view"):
            print(f"{reason}:", measure([*ONEFOLD, "clusters", "--reason", reason], alone).output.strip())
        chromium = words.find_chromium(words.Rendering())
        tab = playwright.chromium.launch(executable_path=chromium, args=words.CONFINED).new_page()
        words.measure(str(folder), alone, tab, 6)


if __name__ == "__main__":
    main()
