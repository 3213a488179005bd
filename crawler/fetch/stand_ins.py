"""Lets a build folder or a staging server answer for a site, which is then sent no request."""

import re
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

from onefold.crawler.content.codings import CodingError, TooLargeError, decode_content
from onefold.crawler.content.media import declared_type
from onefold.crawler.fetch.build_folder import made_response, read_from_folder
from onefold.crawler.fetch.client import Carry, Request
from onefold.crawler.fetch.fetcher import Fetcher, Pause
from onefold.crawler.fetch.sources import StandIn, server_of, stand_in_for
from onefold.crawler.messages import Response
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.urls.keys import is_bare, origin_of, parse_url, path_of
from onefold.store.errors import UsageError

_HEADERS_WITH_URLS = ("location", "link", "refresh", "content-location")


def parse_stand_in(source: str, address: str) -> StandIn:
    """Reads the arguments of `crawl SOURCE --as ADDRESS`.

    A name that could be a folder or a host is the folder.
    """
    folder = Path(source).expanduser()
    if is_bare(source) and folder.is_dir():
        return StandIn(_directory(address), str(folder.resolve()))
    if folder.is_absolute() or source.startswith((".", "~")) or not re.search("[.:]", source):
        raise UsageError(f"There is no folder {source}. Build the site first, or give a staging URL.")
    return StandIn(_directory(address), _directory(source))


def _directory(typed: str) -> str:
    url = parse_url(typed)
    if "?" in url or "#" in url:
        raise UsageError(f"{typed} is not the address of a site. Write it like https://example.com/docs/.")
    return url.removesuffix("/") + "/"


class StandInFetcher(Fetcher):
    """A fetcher that obeys `--as`.

    Credentials, cookies and the address guard go by the staging server's name.
    """

    def __init__(self, settings: CrawlSettings, may_be_private: Callable[[str], bool], carry: Carry) -> None:
        super().__init__(settings, may_be_private, carry)
        self._stand_ins, self._limits = settings.stand_ins, settings.limits

    async def load(self, request: Request, referrer: str = "", pause: Pause | None = None) -> Response:
        url = request.url
        if (stand_in := stand_in_for(url, self._stand_ins)) is None:
            return await super().load(request, referrer, pause)
        origin = origin_of(stand_in.address)
        if origin_of(url) != origin:  # The URL has the other scheme, or differs in www.
            return made_response(request, HTTPStatus.MOVED_PERMANENTLY, [("Location", origin + path_of(url))])
        limit = self._limits.sitemap_bytes if request.role == "sitemap" else self._limits.body_bytes
        if (staged := server_of(url, self._stand_ins)) is None:
            return read_from_folder(Path(stand_in.source), stand_in.address, request, limit)
        # A worker must not read the answer under the staging server's name.
        response = await super().load(request._replace(url=staged, is_content=False), referrer, pause)
        response.url = url
        _rename(response, *stand_in.prefixes, limit)
        return response

    def has_credentials(self, url: str) -> bool:
        server = server_of(url, self._stand_ins)
        return server is not None and super().has_credentials(server)

    def worth_asking_again(self) -> list[str]:
        urls = super().worth_asking_again()
        for stand_in in map(StandIn._make, self._stand_ins.items()):
            if not stand_in.is_folder:
                address, source = stand_in.prefixes
                urls = [address + url[len(source) :] if url.startswith(source) else url for url in urls]
        return urls


def _rename(response: Response, address: str, source: str, limit: int) -> None:
    """Replaces the staging server's own URLs with the site's, as they will be in production."""
    own_name = re.escape(source.partition(":")[2].removesuffix("/"))
    pattern = re.compile(rf"(?:https?:)?{own_name}(?![\w:-]|\.\w)".encode())

    def renamed(text: bytes) -> bytes:
        return pattern.sub(lambda _: address.removesuffix("/").encode(), text)

    response.headers = [
        (name, renamed(value.encode("latin-1")).decode("latin-1"))
        if name.lower() in _HEADERS_WITH_URLS
        else (name, value)
        for name, value in response.headers
    ]
    media_type = declared_type(response.headers)
    if response.truncated or not (media_type.startswith("text/") or media_type.endswith("xml")):
        return
    try:
        content = decode_content(response.body, response.headers, limit)
    except (CodingError, TooLargeError):
        return  # The content manager will report the error.
    if pattern.search(content):
        outdated = ("content-encoding", "content-length")
        response.body = renamed(content)
        response.headers = [(name, value) for name, value in response.headers if name.lower() not in outdated]
