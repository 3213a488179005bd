"""Reads a request's parameters, refuses bad ones clearly, and writes parameters into links."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple
from urllib.parse import urlencode

from aiohttp import web
from yarl import URL

from onefold.store.errors import OnefoldError, UsageError

LARGEST = 10**9
LISTED = 1000
_FORM = "application/x-www-form-urlencoded"
_OWN_PAGE = re.compile(r"/[a-z.]*(\?[!-~]*)?")


class RefusalError(OnefoldError):
    """A request that is answered with this status and message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


async def form_of(request: web.Request) -> "Params":
    try:
        if request.content_type == _FORM:
            return Params(await request.post())
    except (ValueError, LookupError) as error:
        raise UsageError("The form cannot be read. Send it in UTF-8.") from error
    raise RefusalError(415, f"Send the fields as a form ({_FORM}).")


def own_page(address: str, otherwise: str = "/") -> URL:
    """An address to send the browser back to, if it is one of our pages."""
    return URL(address if _OWN_PAGE.fullmatch(address) else otherwise, encoded=True)


def link(path: str, /, **params: object) -> str:
    """An address on this server. Empty parameters are left out."""
    query = urlencode({name: value for name, value in params.items() if value})
    return f"{path}?{query}" if query else path


class Params:
    def __init__(self, values: Mapping[str, object]) -> None:
        self._values = values

    def text(self, name: str) -> str:
        value = self._values.get(name, "")
        return value.encode(errors="replace").decode().strip() if isinstance(value, str) else ""

    def required(self, name: str) -> str:
        if not (text := self.text(name)):
            raise UsageError(f"The parameter `{name}` is missing. Add it and try again.")
        return text

    def number(self, name: str, default: int, low: int = 0, high: int = LARGEST) -> int:
        if not (text := self.text(name)):
            return default
        if not (text.isdecimal() and len(text) < 20 and low <= int(text) <= high):
            raise UsageError(
                f"`{name}` must be a whole number from {low:,} to {high:,}. Correct or remove it."
            )
        return int(text)

    def choice(self, name: str, options: Collection[str]) -> str | None:
        text = self.text(name).lower()
        if text and text not in options:
            raise UsageError(f"`{name}` must be one of {', '.join(options)}. Correct or remove it.")
        return text or None

    def switch(self, name: str, *, default: bool = False) -> bool:
        text = self.choice(name, ("1", "0", "true", "false", "on", "off"))
        return default if text is None else text in ("1", "true", "on")

    def span(self) -> tuple[int, int]:
        """The limit and offset of a list in the API."""
        return self.number("limit", LISTED, high=10 * LISTED), self.number("offset", 0)

    def paging(self, size: int) -> "Paging":
        return Paging(self.number("page", 1, 1, LARGEST // size), size)


class Paging(NamedTuple):
    page: int  # from 1
    size: int

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.size

    @property
    def window(self) -> slice:
        return slice(self.offset, self.offset + self.size)

    def last(self, total: int) -> int:
        return max(1, -(-total // self.size))

    def numbers(self, total: int) -> list[int]:
        """The first page, the last and those around this one; 0 stands for a gap."""
        last = self.last(total)
        near = {1, last, *range(max(self.page - 2, 1), min(self.page + 2, last) + 1)}
        numbers: list[int] = []
        for number in sorted(near):
            numbers += [number] if number == 1 or number - 1 in near else [0, number]
        return numbers
