"""Is a word lost? The share of the words that Chromium shows on a page which a quoted search finds there.

A word counts as found if a hit is the page, or of its cluster or family. Words that stand only in the page's
menus are left aside. All the test sites must be served.

python -m benchmarks.words [SITE ...] [--pages N] [--keep FOLDER]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.live_sites import SECRETS, SITES
from benchmarks.measuring import crawl, verdict
from onefold.crawler.render.installation import find_chromium
from onefold.crawler.settings import Rendering
from onefold.dedup.states import family_of
from onefold.search.searcher import Searcher
from onefold.store.store import Store
from tests.real_sites import live_seeds, more_seeds, seeds

TARGET = 0.999
SEEDS = seeds() | live_seeds() | more_seeds()
CRAWLED = 60  # pages of each site
WORDS_A_QUERY = 12
CONFINED = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
    *("--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE localhost"),
]
SHOWN_WORDS = """() => {
  for (const menu of document.querySelectorAll("nav, [role=navigation], [role=search], select"))
    menu.style.display = "none";
  const style = document.head.appendChild(document.createElement("style"));
  style.textContent = "* { text-transform: none !important }";
  const pieces = new Intl.Segmenter("en", {granularity: "word"}).segment(document.body.innerText);
  return [...new Set([...pieces].filter(piece => piece.isWordLike).map(piece => piece.segment))];
}"""


def sample(store, size):
    """URLs from all over the crawl, each with the clusters at which its words may be found."""
    with store.read() as tables:
        pages = [
            (number, page.url)
            for number, page in tables.pages.items()
            if page.seen and page.seen.is_readable and page.seen.media_type == "text/html"
        ]
        chosen = {}
        for number, url in pages[:: max(len(pages) // size, 1)][:size]:
            family = family_of(tables, number)
            variants = {member.cluster for member in family[1].members} if family else set()
            chosen[url] = {tables.memberships[number].cluster} | variants
        return chosen


def missing(searcher, words, clusters):
    """Words are asked for together, and apart only if that finds nothing."""
    results = searcher.search(" ".join(f'"{word}"' for word in words), limit=CRAWLED)
    if not (results.relaxed or results.corrected) and any(hit.cluster in clusters for hit in results.hits):
        return []
    if len(words) == 1:
        return words
    half = len(words) // 2
    return missing(searcher, words[:half], clusters) + missing(searcher, words[half:], clusters)


def sign_in(tab):
    tab.goto(f"{SEEDS['intranet']}login/")
    tab.fill("[name=username]", "staff")
    tab.fill("[name=password]", SECRETS["INTRANET_PASSWORD"])
    with tab.expect_navigation():
        tab.press("[name=password]", "Enter")


def measure(name, folder, tab, size):
    if not folder.exists():
        flags = ["--max-pages", str(CRAWLED), *(["--render"] if name == "app" else [])]
        crawl(folder, SEEDS[name], *flags, config=SITES[name].config if name in SITES else "")
    if name == "intranet":
        sign_in(tab)
    shown, lost = 0, []
    with Store(folder / "onefold-data") as store:
        searcher = Searcher(store)
        for url, clusters in sample(store, size).items():
            tab.goto("about:blank")
            tab.goto(url, wait_until="networkidle" if name == "app" else "load")
            words = [word for word in tab.evaluate(SHOWN_WORDS) if '"' not in word]
            batches = (words[at : at + WORDS_A_QUERY] for at in range(0, len(words), WORDS_A_QUERY))
            absent = [word for batch in batches for word in missing(searcher, batch, clusters)]
            shown, lost = shown + len(words), lost + absent
            if absent:
                print(f"  {url}: {' '.join(absent[:25])}")
    print(f"{name}: {shown - len(lost):,} of {shown:,}", flush=True)
    return shown, len(lost)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", metavar="SITE", help=", ".join(SEEDS))
    parser.add_argument("--pages", type=int, default=5, help="how many of each site to look at")
    parser.add_argument("--keep", type=Path, help="keep the crawls in this folder, and use those that it has")
    arguments = parser.parse_args()
    os.environ.update(SECRETS)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        root = arguments.keep or Path(scratch)
        root.mkdir(exist_ok=True)
        tab = playwright.chromium.launch(executable_path=find_chromium(Rendering()), args=CONFINED).new_page()
        counts = [measure(name, root / name, tab, arguments.pages) for name in arguments.sites or SEEDS]
    shown, lost = map(sum, zip(*counts, strict=True))
    share = 1 - lost / shown
    print(f"{share:.2%} of {shown:,} words were found (target {TARGET:.1%}: {verdict(share >= TARGET)})")
    sys.exit(share < TARGET)


if __name__ == "__main__":
    main()
