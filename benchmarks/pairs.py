"""Scores folding on a JSON Lines file of pairs of pages: python -m benchmarks.pairs FILE.

Each line is an object such as this, on one line:

    {"kind": "allergen", "expected": "variants",
     "a": {"path": "/bars/1", "html": "<h1>…"}, "b": {"path": "/bars/2", "html": "<h1>…"}}

A `path` is on http://site.test, unless it is a whole URL, or is b's and the line has "same_site": false.
An `id` or a `kind` is printed with a miss.
`expected` is "same" (one cluster), "variants" (one family), "different" (neither), "apart" (not one cluster)
or "one-result" (one cluster or one family). Each pair is folded in a folder of its own.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from string import punctuation
from urllib.parse import quote, urljoin

from onefold.dedup.clusters.comparison import compare
from onefold.dedup.urls.keys import find_url
from tests.dedup.arrivals import ingest, page_at
from tests.folder import Folder

ACCEPTED = {
    "same": {"same"},
    "variants": {"variants"},
    "different": {"different"},
    "apart": {"variants", "different"},
    "one-result": {"same", "variants"},
}


def read_pairs(path: Path) -> list[dict]:
    pairs = []
    for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
        try:
            if line.strip():
                pair = json.loads(line)
                other = "http://site.test/" if pair.get("same_site", True) else "http://other.test/"
                sites = {"a": "http://site.test/", "b": other}
                paths = {side: quote(pair[side]["path"], safe=punctuation) for side in sites}
                pages = {urljoin(sites[side], paths[side]): pair[side]["html"] for side in sites}
                if pair["expected"] not in ACCEPTED or len(pages) < 2:
                    sys.exit(f"Line {number} needs two paths, and `expected` from: {', '.join(ACCEPTED)}.")
                pairs.append(pair | {"line": number, "pages": pages})
        except (ValueError, KeyError, TypeError) as error:
            sys.exit(f"Line {number} is no pair: {error!r}.")
    return pairs


def outcome_of(pages: dict[str, str]) -> tuple[str, str]:
    """What the folder holds, which is what a search shows, and the reason that `why` gives."""
    with tempfile.TemporaryDirectory() as name:
        folder = Folder(Path(name, "data"))
        ingest(folder, [page_at(url, html, time.time()) for url, html in pages.items()])
        with folder.tables() as tables:
            found = compare(tables, *(find_url(tables, url) for url in pages))
            outcome = "same" if found.together else "variants" if len(tables.families) else "different"
            return outcome, found.explanation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    counts = Counter()
    for pair in read_pairs(parser.parse_args().file):
        outcome, explanation = outcome_of(pair["pages"])
        counts[pair["expected"], outcome] += 1
        if outcome not in ACCEPTED[pair["expected"]]:
            name = pair.get("id") or pair.get("kind", "")
            print(f"line {pair['line']} ({name}): {outcome}, not {pair['expected']}. {explanation}")
    for expected in ACCEPTED:
        found = {outcome: counts[expected, outcome] for outcome in ("same", "variants", "different")}
        if any(found.values()):
            print(
                f"expected {expected} ({sum(found.values())}):",
                *(f"{n} {name};" for name, n in found.items()),
            )
    wrong = sum(counts[expected, "same"] for expected, allowed in ACCEPTED.items() if "same" not in allowed)
    print(f"wrongly merged: {wrong} (none: {'MISSED' if wrong else 'met'})")


if __name__ == "__main__":
    main()
