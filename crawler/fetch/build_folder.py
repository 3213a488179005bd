"""Answers requests from a folder of files, as a static host would."""

import mimetypes
from http import HTTPStatus
from pathlib import Path
from urllib.parse import unquote

from onefold import clock
from onefold.crawler.fetch.client import Request
from onefold.crawler.messages import Response
from onefold.store.reasons import Failure
from onefold.store.records import Headers

_INDEX_FILES = ("index.html", "index.htm")
# This uses only Python's own table, so that every machine reads a folder alike.
_TYPES = mimetypes.MimeTypes()


def made_response(request: Request, status: HTTPStatus, headers: Headers, body: bytes = b"") -> Response:
    line = f"HTTP/1.1 {status.value} {status.phrase}"
    headers = [*headers, ("Content-Length", str(len(body)))]
    return Response(request.url, clock.now(), status.value, line, headers, body, role=request.role)


def read_from_folder(folder: Path, address: str, request: Request, limit: int) -> Response:
    """Answers a request from the folder that is published at `address`. The query is ignored."""
    url, mark, query = request.url.partition("?")
    path = unquote(url[len(address) :]) if f"{url}/".startswith(address) else None
    if path is not None and not url.endswith("/") and _file_of(folder, f"{path}/"):
        return made_response(request, HTTPStatus.MOVED_PERMANENTLY, [("Location", f"{url}/{mark}{query}")])
    if path is None or (file := _file_of(folder, path)) is None:
        return made_response(request, HTTPStatus.NOT_FOUND, [])
    try:
        with file.open("rb") as opened:
            body = opened.read(request.first_bytes or limit + 1)
    except OSError:
        return made_response(request, HTTPStatus.INTERNAL_SERVER_ERROR, [])
    media_type, coding = _TYPES.guess_type(file.name)
    headers = [("Content-Type", media_type)] if media_type and not coding else []
    response = made_response(request, HTTPStatus.OK, headers, body)
    if len(body) > limit:
        response.body, response.failure, response.truncated = b"", Failure.LIMIT, True
        response.detail = f"the file is larger than {limit:,} bytes (see [crawl.limits])"
    return response


def _file_of(folder: Path, path: str) -> Path | None:
    """Finds the file for a URL's path. It never leaves the folder, whether by ".." or by a symbolic link."""
    is_directory = not path or path.endswith("/")
    for name in [path + index for index in _INDEX_FILES] if is_directory else [path, f"{path}.html"]:
        try:
            file = folder / name.lstrip("/")
            if file.resolve().is_relative_to(folder) and file.is_file():
                return file
        # The name is too long, holds a zero byte, or is a loop of links.
        except (OSError, ValueError, RuntimeError):
            continue
    return None
