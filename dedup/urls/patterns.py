"""Matches URL patterns, in the forms of the Google Search Appliance."""

import re
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

from onefold.dedup.urls.keys import name_and_port, path_of, resolve, seen_key
from onefold.store.errors import UsageError

_REGEXP_FLAGS = {"regexp": re.NOFLAG, "regexpcase": re.NOFLAG, "regexpignorecase": re.IGNORECASE}
_POSIX_CLASSES = {
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:space:]": r"\s",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9a-fA-F",
}
_PLACE = re.compile(
    r"(?:(?P<scheme>https?)://)?(?:\*?\.)?(?P<name>\[[^\]/]+\]|[^/:*?#@\s]+)?(?::(?P<port>\d{1,5}|\*))?"
    r"(?P<path>/.*)?",
    re.IGNORECASE,
)
_NEVER_LITERAL = re.compile(r"[^!-~]+")
_FORMS = "Write it like example.com/docs/, /path, ^start, end$, contains:text or regexp:expression."


class _UrlParts(NamedTuple):
    """What a pattern asks of a URL beside its host."""

    scheme: str
    port: int | None
    path: str


class _Alternatives:
    """Patterns of which any may match. Those with a host are looked up, so a long list stays quick."""

    def __init__(self) -> None:
        self.places: dict[str, list[_UrlParts]] = {}  # by host; "" for any
        self.tests: list[Callable[[str], object]] = []

    def __bool__(self) -> bool:
        return bool(self.places or self.tests)

    def add(self, pattern: str) -> None:
        form, colon, rest = pattern.partition(":")
        form = form.lower()
        if colon and form in _REGEXP_FLAGS:
            self.tests.append(_compile(rest, _REGEXP_FLAGS[form]).search)
        elif colon and form == "contains":
            text = _as_in_urls(rest.strip())
            self.tests.append(lambda url: text in url)
        elif pattern.startswith("^") or pattern.endswith("$"):
            self.tests.append(_anchored(pattern).search)
        else:
            name, place = _place(pattern)
            self.places.setdefault(name, []).append(place)

    def matches(self, url: str) -> bool:
        key = seen_key(url)
        if self.places and self._has_place(key):
            return True
        return any(test(key) or (key is not url and test(url)) for test in self.tests)

    def _has_place(self, url: str) -> bool:
        name, port = name_and_port(url)
        name, path = name.rstrip("."), path_of(url)
        while True:
            for place in self.places.get(name, ()):
                if (
                    path.startswith(place.path)
                    and url.startswith(place.scheme)
                    and place.port in (None, port)
                ):
                    return True
            if not name:
                return False
            name = name.partition(".")[2]


class Patterns:
    """A list of patterns. It matches a URL when one of them does and none of its exceptions."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._wanted = _Alternatives()
        self._excepted = _Alternatives()
        for written in patterns:
            pattern = written.strip()
            if pattern.startswith("#"):  # a comment in a pasted list
                continue
            try:
                if pattern.startswith("-"):
                    self._excepted.add(pattern[1:].strip())
                else:
                    self._wanted.add(pattern)
            except ValueError as error:
                raise UsageError(f"The pattern {written!r} is not valid: {error}") from None

    def __bool__(self) -> bool:
        """Whether any URL could match."""
        return bool(self._wanted)

    def matches(self, url: str) -> bool:
        return self._wanted.matches(url) and not self._excepted.matches(url)

    def excepts(self, url: str) -> bool:
        return bool(self._excepted) and self._excepted.matches(url)


def _compile(expression: str, flags: re.RegexFlag) -> re.Pattern[str]:
    if not expression:
        raise ValueError("its expression is empty. Write one after the colon.")
    # The appliance's manual doubles its backslashes, and no path holds a literal one.
    expression = expression.replace("\\\\", "\\")
    for name, members in _POSIX_CLASSES.items():
        expression = expression.replace(name, members)
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return re.compile(expression, flags)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{error}. Mend the regular expression.") from None


def _anchored(pattern: str) -> re.Pattern[str]:
    text = _without_wildcard(_as_in_urls(pattern.removeprefix("^").removesuffix("$")))
    start = ""
    if pattern.startswith("^"):
        start = "^https?://[^/]+" if text.startswith("/") else "^(?:https?://)?"
    return re.compile(start + re.escape(text) + ("$" if pattern.endswith("$") else ""))


def _place(pattern: str) -> tuple[str, _UrlParts]:
    match = _PLACE.fullmatch(pattern)
    if not match or not (match["name"] or match["path"] or match["scheme"]):
        raise ValueError(f"it has none of the known forms. {_FORMS}")
    name, port = match["name"] or "", match["port"]
    if not (match["path"] or match["scheme"] or port or "." in name or name == "localhost"):
        raise ValueError(f"it could be a host or a word. Write {name}/ or contains:{name}.")
    url = resolve("about:blank", f"http://{name or 'any'}{_without_wildcard(match['path'] or '/')}")
    if url is None or (port and port != "*" and int(port) > 65_535):
        raise ValueError(f"its host or port is malformed. {_FORMS}")
    place = _UrlParts(
        scheme=f"{match['scheme'].lower()}:" if match["scheme"] else "",
        port=int(port) if port and port != "*" else None,
        path=path_of(seen_key(url)),
    )
    return name and name_and_port(url)[0].rstrip("."), place


def _without_wildcard(text: str) -> str:
    if "*" in text:
        raise ValueError("* is no wildcard here. A path matches as a prefix; for more, use end$ or regexp:.")
    return text


def _as_in_urls(text: str) -> str:
    """Text with its spaces and non-ASCII characters escaped, as they are in a URL."""
    if not text:
        raise ValueError(f"it has no text to match. {_FORMS}")
    return seen_key(_NEVER_LITERAL.sub(lambda match: "%" + match[0].encode().hex("%"), text))
