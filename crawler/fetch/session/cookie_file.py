"""Reads the cookies.txt that browser extensions, curl and wget write."""

import math
import re
from pathlib import Path

from w3lib.encoding import read_bom

from onefold import clock
from onefold.crawler.fetch.cookies import Cookie
from onefold.dedup.urls.keys import name_and_port
from onefold.store.errors import UsageError

_LARGEST_BYTES = 16 * 2**20
# Editors and clipboards turn the tabs into spaces.
_LINE = re.compile(
    r"(?:#HttpOnly_)?(?P<domain>[^#\s]\S*)\s+(?P<subdomains>true|false)\s+(?P<path>/.*?)\s+"
    r"(?P<secure>true|false)\s+(?:(?P<expires>-?[0-9]+(?:\.[0-9]*)?)\s+)?(?P<name>\S+)(?:\s+(?P<value>.*))?",
    re.IGNORECASE,
)
_LONGEST_LINE = 8192


def read_cookie_file(path: str, origin: str) -> list[Cookie]:
    """The file's cookies for one host. No message quotes the file, which is all secrets."""
    text, host = _text_of(path), name_and_port(origin)[0]
    lines = (line.strip() for line in text.splitlines() if len(line) <= _LONGEST_LINE)
    cookies = [_cookie_of(match) for match in map(_LINE.fullmatch, lines) if match]
    ours = [cookie for cookie in cookies if cookie.is_for_host(host) and cookie.is_sendable]
    if alive := [cookie for cookie in ours if cookie.expires > clock.now()]:
        return alive
    if ours:
        problem = f"holds only expired cookies for {host}"
    elif cookies:
        problem = f"holds no cookie for {host}"
    else:
        problem = "is JSON" if text.lstrip().startswith(("[", "{")) else "holds no cookie"
    raise UsageError(
        f"cookies_file: {path} {problem}. Sign in to {host} in a browser, "
        "and export its cookies in the Netscape format (cookies.txt)."
    )


def _text_of(path: str) -> str:
    try:
        with Path(path).open("rb") as file:
            raw = file.read(_LARGEST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cookies_file: cannot read {path}: {error.strerror}. Check its path.") from None
    if len(raw) > _LARGEST_BYTES:
        raise UsageError(f"cookies_file: {path} is over {_LARGEST_BYTES:,} bytes. Export one site's cookies.")
    encoding, mark = read_bom(raw)
    return raw[len(mark or b"") :].decode(encoding or "utf-8", errors="replace")


def _cookie_of(line: re.Match[str]) -> Cookie:
    domain, expires = re.sub(r":\d+$", "", line["domain"].lower()), float(line["expires"] or 0)
    return Cookie(
        line["name"],
        line["value"] or "",
        domain.lstrip("."),
        line["path"],
        with_subdomains=domain.startswith(".") or line["subdomains"].upper() == "TRUE",
        secure=line["secure"].upper() == "TRUE",
        expires=expires if expires > 0 else math.inf,  # 0 marks one that lasts for the browser's session
    )
