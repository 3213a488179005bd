"""Keeps answers on disk while they wait, since a whole site's may."""

import os
import tempfile
from functools import cached_property
from typing import IO

import msgspec

from onefold.crawler.messages import Reading, Response

Place = tuple[int, int]

_decode = msgspec.msgpack.Decoder(tuple[Response, Reading]).decode


class Spool:
    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def put(self, response: Response, reading: Reading) -> Place:
        return self._file.seek(0, os.SEEK_END), self._file.write(msgspec.msgpack.encode((response, reading)))

    def get(self, place: Place) -> tuple[Response, Reading]:
        self._file.seek(place[0])
        return _decode(self._file.read(place[1]))
