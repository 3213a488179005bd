"""Is a word lost? The share of the words that Chromium shows on a page which a quoted search finds there.

A word counts as found if a hit is the page, or of its cluster or family. Menus are left aside: what the page
marks as navigation, and the words that most pages of its site and language show, if they are not found.
The share with those counted as lost is given too. All the test sites must be served.

python -m benchmarks.words [SITE ...] [--pages N] [--keep FOLDER]
"""

import argparse
import os
import sys
import tempfile
from collections import Counter, defaultdict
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
MOST_HITS = 1000  # read for a single word, which may be on every page of a larger crawl
WORDS_A_QUERY = 12
SURVEYED = 24  # pages from which the words of a site's menus are taken
MENUS = "nav, [role=navigation], [role=search], select"
CONFINED = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
    *("--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE localhost"),
]
SHOWN_WORDS = """menus => {
  for (const menu of document.querySelectorAll(menus))
    menu.style.display = "none";
  const style = document.head.appendChild(document.createElement("style"));
  style.textContent = "* { text-transform: none !important } button { display: block !important }";
  const pieces = new Intl.Segmenter("en", {granularity: "word"}).segment(document.body.innerText);
  return [...new Set([...pieces].filter(piece => piece.isWordLike).map(piece => piece.segment))];
}"""


def sample(store, size):
    """URLs from all over the crawl, each with its language and the clusters that may be hits for it."""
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
            language = tables.document_of(tables.pages[number]).language
            chosen[url] = language, {tables.memberships[number].cluster} | variants
        return chosen


def missing(searcher, words, clusters):
    """Words are asked for together, and apart only if that finds nothing."""
    limit = CRAWLED if len(words) > 1 else MOST_HITS
    results = searcher.search(" ".join(f'"{word}"' for word in words), limit=limit)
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


def words_at(name, tab, url, without="template"):
    if name != "intranet":  # a shop or a wiki shows each visitor the pages that they have seen
        tab.context.clear_cookies()
    tab.goto("about:blank")
    tab.goto(url, wait_until="networkidle" if name == "app" else "load")
    return [word for word in tab.evaluate(SHOWN_WORDS, without) if '"' not in word]


def common_words(name, tab, pages):
    """By language, and under None for the whole site, the words that more than half of its pages show."""
    counts, totals = defaultdict(Counter), Counter()
    for url, (language, _) in pages.items():
        words = {word.lower() for word in words_at(name, tab, url)}
        for group in (language, None):
            counts[group].update(words)
            totals[group] += 1
    common = defaultdict(set)
    for language, words in counts.items():
        common[language] = {word for word, count in words.items() if 2 * count > max(totals[language], 2)}
    return common


def measure(name, folder, tab, size):
    if not folder.exists():
        flags = ["--max-pages", str(CRAWLED), *(["--render"] if name == "app" else [])]
        crawl(folder, SEEDS[name], *flags, config=SITES[name].config if name in SITES else "")
    if name == "intranet":
        sign_in(tab)
    shown = lost = in_menus = 0
    with Store(folder / "onefold-data") as store:
        searcher, common = Searcher(store), common_words(name, tab, sample(store, SURVEYED))
        for url, (language, clusters) in sample(store, size).items():
            words = words_at(name, tab, url, without=MENUS)
            batches = (words[at : at + WORDS_A_QUERY] for at in range(0, len(words), WORDS_A_QUERY))
            absent = [word for batch in batches for word in missing(searcher, batch, clusters)]
            own = [word for word in absent if word.lower() not in common[language] | common[None]]
            shown, lost, in_menus = shown + len(words), lost + len(own), in_menus + len(absent) - len(own)
            if own:
                print(f"  {url}: {' '.join(own[:25])}")
    print(f"{name}: {lost} of {shown:,} words lost, and {in_menus} of its menus", flush=True)
    return shown, lost, in_menus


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
    shown, lost, in_menus = map(sum, zip(*counts, strict=True))
    share = 1 - lost / (shown - in_menus)
    print(f"{share:.2%} of {shown - in_menus:,} words (target {TARGET:.1%}: {verdict(share >= TARGET)})")
    print(f"{1 - (lost + in_menus) / shown:.2%} of {shown:,} with those that most pages of a site show")
    sys.exit(share < TARGET)


if __name__ == "__main__":
    main()
