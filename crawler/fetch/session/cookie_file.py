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
# The standard library's reader refuses a file that lacks its first line, or whose tabs an editor has turned
# into spaces, and its error quotes the secrets.
_LINE = re.compile(
    r"(?:#HttpOnly_)?(?P<domain>[^#\s]\S*)\s+(?P<subdomains>true|false)\s+(?P<path>/.*?)\s+"
    r"(?P<secure>true|false)\s(?P<rest>.*)",
    re.IGNORECASE,
)
_LONGEST_LINE = 8192


def read_cookie_file(path: str, origin: str) -> list[Cookie]:
    """The file's cookies for one host. No message quotes the file, which is all secrets."""
    text, host = _text_of(path), name_and_port(origin)[0]
    cookies, ours = [], []
    for number, line in enumerate(text.splitlines(), 1):
        if len(line) <= _LONGEST_LINE and (match := _LINE.fullmatch(line.lstrip())):
            cookies.append(cookie := _cookie_of(match))
            if cookie.is_for_host(host) and math.isnan(cookie.expires):
                raise UsageError(
                    f"cookies_file: line {number} of {path} has an expiry that is no number. "
                    "Its fifth column takes seconds since 1970, or 0 for none."
                )
            if cookie.is_for_host(host) and cookie.is_sendable:
                ours.append(cookie)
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
    domain = re.sub(r":\d+$", "", line["domain"].lower())
    columns = line["rest"].rstrip().split("\t" if "\t" in line["rest"] else None, 2)
    if len(columns) < 3 and columns and math.isnan(_expiry_of(columns[0])):
        columns.insert(0, "")  # An empty expiry column was lost when tabs became spaces.
    expiry, name, value = (column.strip() for column in [*columns, "", "", ""][:3])
    return Cookie(
        name,
        value,
        domain.lstrip("."),
        line["path"],
        with_subdomains=domain.startswith(".") or line["subdomains"].upper() == "TRUE",
        secure=line["secure"].upper() == "TRUE",
        expires=_expiry_of(expiry),
    )


def _expiry_of(text: str) -> float:
    """Reads an expiry, or returns NaN. A session cookie, written as 0, never expires."""
    try:
        seconds = float(0 if text.strip().lower() in ("", "session") else text)
    except ValueError:
        return math.nan
    return math.inf if seconds <= 0 else seconds
