"""Reads the version of a manual from a URL, and decides which of two versions is the more current."""

import re
from functools import lru_cache
from typing import NamedTuple

_CURRENT = ("current", "latest", "stable")  # the last is the best
_UNRELEASED = "dev|devel|development|next|nightly|master|main|trunk|beta|unstable|preview|snapshot"
_STAGE = r"(?:[-._]?(?:a|b|rc|m|alpha|beta|pre|preview|dev|snapshot)[-.]?\d{0,9})?"
_NUMBERED = rf"\d{{1,9}}(?:\.(?:\d{{1,9}}|x))+{_STAGE}"  # 1.10, 3.x or 2.0.0-rc1
_UNDERSCORED = r"\d\d?(?:_\d\d?){1,2}"

_MANUAL = "docs?|documentation|manuals?|guides?|handbook|reference|api|help|versions?|doku|handbuch"
_IN_MANUAL = re.compile(rf"\b(?:{_MANUAL})\b", re.IGNORECASE)
_DIRECTORY = re.compile(
    rf"/(?:(?:[a-z]+[-_])?v?({_NUMBERED}|{_UNDERSCORED})|(?:v|(?:release|version)[-_])(\d{{1,3}}{_STAGE})"
    rf"|({'|'.join(_CURRENT)}|{_UNRELEASED}))(?=/)",
    re.IGNORECASE,
)
_MAJOR = re.compile(  # /docs/15/, docs.acme.test/3/ or /17/docs/
    rf"(?:/(?:{_MANUAL})|//docs?\.[^/]+|(?=/\d+/(?:docs|manual)/))(/(\d{{1,2}}))(?=/)", re.IGNORECASE
)
_PARAMETER = re.compile(
    rf"(?<=[?&])(?:version=v?|(?:v|ver)=(?=\d+\.))({_NUMBERED}|\d{{1,3}}|{'|'.join(_CURRENT)})(?:&|$)",
    re.IGNORECASE,
)
_LABEL = re.compile(
    rf"[ ,:(\[–—-]{{1,4}}(version |release |v)?"
    rf"({_NUMBERED}|\d{{1,3}}|{'|'.join(_CURRENT)}|dev)(?![\w.])[)\]]?",
    re.IGNORECASE,
)
_PRINTED = re.compile(
    rf"\b(v|[^\W\d]++[ :=@/-]{{1,3}}v?)({_NUMBERED}|\d{{1,3}}|{'|'.join(_CURRENT)}|dev)(?!\w|\.\d)",
    re.IGNORECASE,
)
_RELEASE = re.compile(r"([\d.x]+?)(?:[-._]?([a-w].*))?")

_NAME = re.compile(rf"(?:v|r|ver|version|rel|release)?[-_]?\d+(?:[._-](?:\d+|x))*|{'|'.join(_CURRENT)}|dev")

Currency = tuple[int, tuple[int, ...], str]


class Versioned(NamedTuple):
    version: str  # such as "1.10" or "stable"; empty if the URL names none
    place: str  # the URL without it


@lru_cache(1024)
def split_version(url: str) -> Versioned:
    start, end = url.find("/", 8), len(url.partition("?")[0])
    # Of /main/docs/2.0/, the number is the version.
    for found in sorted(_DIRECTORY.finditer(url, start, end), key=lambda found: bool(found[3])):
        # At the end of a path, as in /shoes/9.5/, a number may be anything.
        if found[1] and found.end() + 1 == end and found.start() > start and not _IN_MANUAL.search(url):
            continue
        version = found[1] or found[2] or found[3]
        return Versioned(version.lower().replace("_", "."), url[: found.start()] + url[found.end() :])
    if major := _MAJOR.search(url, 0, end):
        return Versioned(major[2], url[: major.start(1)] + url[major.end(1) :])
    if parameter := _PARAMETER.search(url, end):
        return Versioned(
            parameter[1].lower(), (url[: parameter.start()] + url[parameter.end() :]).rstrip("?&")
        )
    return Versioned("", url)


def may_name_version(name: str) -> bool:
    """Whether a directory's name could be a version's. `split_version` asks for more."""
    return _NAME.fullmatch(name) is not None


def currency(version: str) -> Currency:
    """Sorts what is unreleased first, then the releases from the oldest, then the names for the current one.

    Beside numbered pages, the one at the same place with no version is the current one.
    """
    if not version or version in _CURRENT:
        return 3, (("", *_CURRENT).index(version),), ""
    release = _RELEASE.fullmatch(version)
    if release is None:
        return 0, (), version
    numbers = tuple(10**9 if part == "x" else int(part) for part in release[1].split(".") if part)
    return 1 if release[2] else 2, numbers, re.sub(r"\d+", lambda n: n[0].zfill(9), release[2] or "")


def is_label_of(printed: str, version: str) -> bool:
    """Whether a page under /3.1/ or /3.x/ that prints "3.1.4" means its own version."""
    return version[:1].isdigit() and f"{printed}.".startswith(f"{version.removesuffix('.x')}.")


def without_labels(name: str, versions: list[str], place: str) -> str:
    """The "Install" of "Install (v2.0)". The page at /2.0/news/1.4.html keeps its 1.4."""

    def unless_label(found: re.Match[str]) -> str:
        printed = found[2].lower()
        may_be_own = "." in printed and printed not in place and (found[1] or any(versions))
        return "" if may_be_own or printed in versions else found[0]

    return _LABEL.sub(unless_label, name)


def without_own_version(line: str, versions: list[str], name: str, url: str, mask: str) -> str:
    """Masks the 2.1 of "Version 2.1" or "acme==2.1" under /2.1/, and not that of "It waits 2.1 seconds".

    `name` is the page's title and heading. Under /stable/, only they can tell which number that is.
    """
    products = set(re.findall(r"[^\W\d]{3,}", f"{name} {url}".lower()))
    is_numbered = any(version[:1].isdigit() for version in versions)

    def unless_other(found: re.Match[str]) -> str:
        lead, printed = found[1], found[2].lower()
        is_own = printed in versions or any(is_label_of(printed, version) for version in versions)
        is_own = is_own or (not is_numbered and "." in printed and printed in name)
        is_label = re.split("[ :=@/-]", lead.lower())[0] in (*products, "v", "version", "release")
        return lead + mask if is_own and is_label else found[0]

    return _PRINTED.sub(unless_other, line)
