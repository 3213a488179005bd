"""What a crawl found of a real site, by the paths that the server answered and the site's own files."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

Found = dict[str, tuple[int, int]]
"""For each kind of thing, how many were found and how many there are."""

_LATER = r"(?:page/[2-9]/)?"
LIVE_PAGES = {
    "blog": {
        "posts": (r"/20\d\d/\d\d/[\w-]+/|/about/", 41),
        "listings": (rf"/(?:20\d\d/\d\d/|(?:category|tag|author)/[\w-]+/)?{_LATER}", 36),
        "pages of older comments": (r"/.*/comment-page-[12]/", 6),
    },
    "app": {"pages": (r"/(?:README|\w+/\w+)\.md", 15)},
    "intranet": {"pages": (r"/(?:documents/|(?:en|de|fr)/\w+/)?", 11), "files": (r"/files/[^?]+", 7)},
    "shop": {
        "products": (r"/catalogue/[\w-]+_\d+/", 40),
        "listings": (r"/catalogue/(?:category/[^?]+)?(?:\?page=[2-9])?", 13),
        "others": (r"/(?:basket|offers|accounts/login|password-reset)/", 4),
    },
    "docs": {"pages": (r"/(?:9\.9|10\.9|latest)/(?:[^?]*/)?", 300)},
    "lists": {"messages": (r"/\w+/msg\d+\.html", 62)},
    "book": {"pages": (r"/\w\w-\w\w/[^?]+\.html", 635)},
    "jobs": {"ads": (r"/jobs/[\w-]+/", 15), "events": (r"/events/[\w-]+/", 12)},
}
"""For each kind of page on a live site: its plainest addresses, and how many the README counts."""


def live_contents(paths: Iterable[str], name: str) -> Found:
    distinct = set(paths)
    return {
        kind: (sum(re.fullmatch(pattern, path) is not None for path in distinct), total)
        for kind, (pattern, total) in LIVE_PAGES[name].items()
    }


def html_files(paths: Iterable[str]) -> set[str]:
    """The distinct files of a static site and its mirror."""
    files = (urlsplit(path).path.removeprefix("/mirror/python") for path in paths)
    return {file.removesuffix("index.html") for file in files if file.endswith((".html", "/"))}


def wiki_contents(paths: Iterable[str], sites: Path) -> Found:
    """A page counts when its ordinary view was fetched, not its source or an old revision."""
    root = sites / "wiki/data/pages"
    pages = {":".join(file.relative_to(root).with_suffix("").parts) for file in root.rglob("*.txt")}
    found = set()
    for path in paths:
        parts = urlsplit(path)
        query = dict(parse_qsl(parts.query))
        if parts.path in ("/", "/doku.php") and query.keys() <= {"id"}:
            found.add(query.get("id", "start"))
    return {"pages": (len(found & pages), len(pages))}


def git_contents(paths: Iterable[str], sites: Path) -> Found:
    """A commit counts when its whole page was fetched, and a file version when its text was."""

    def git(*arguments: str) -> list[str]:
        command = ["git", "-C", str(sites / "repo"), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()

    trees = {
        commit: dict(
            line.split(" ", 1) for line in git("ls-tree", "-r", "--format=%(path) %(objectname)", commit)
        )
        for commit in git("rev-list", "--all")
    }
    commit_of = {commit: commit for commit in trees}
    for name in git("for-each-ref", "--format=%(refname:short)"):
        commit_of[name] = git("rev-parse", f"{name}^{{commit}}")[0]
    commits, versions = set(), set()
    for path in paths:
        parts = urlsplit(path)
        query = dict(parse_qsl(parts.query))
        commit = commit_of.get(query.get("id") or query.get("h") or "main")
        view, _, file = unquote(parts.path).removeprefix("/filters/").partition("/")
        if commit and view == "commit" and not file:
            commits.add(commit)
        elif commit and view in ("tree", "plain") and file in trees[commit]:
            versions.add((file, trees[commit][file]))
    all_versions = {version for tree in trees.values() for version in tree.items()}
    return {
        "commits": (len(commits), len(trees)),
        "files": (len(dict(versions)), len(dict(all_versions))),
        "versions": (len(versions), len(all_versions)),
    }
