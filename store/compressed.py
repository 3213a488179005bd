"""Bodies and documents, kept once each and compressed with what their site's pages have in common."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import xxhash
import zstandard

from onefold.store.lmdb.blobs import Blobs
from onefold.store.lmdb.packing import pack, unpack, unpacked_size
from onefold.store.lmdb.table import BYTES, NUMBER, Table, Transaction

_SAMPLES = 64
_SAMPLE_BYTES = 8000  # They are taken from each end of a page, where its template is.
_DICTIONARY_BYTES = 32 * 1024
_FIRST_DICTIONARY = 32_768  # Zstandard reserves the lower numbers.
_TRAINED_AFTER = 256  # With fewer pages, a dictionary would not save its own size.
_REPACKED_AT_A_TIME = 2000
_SITES_WITH_DICTIONARY = 32  # This is the limit in one run, since each needs a compressor in memory.


def body_key(digest: bytes, payload: bytes) -> bytes:
    """SHA-1 leads, so that a WARC revisit finds its body; a second hash tells SHA-1 collisions apart."""
    return digest + xxhash.xxh3_64_digest(payload)


class Compressed(NamedTuple):
    """A value with all that it takes to decompress it, so that another process can do that."""

    frame: bytes
    dictionary: bytes

    @property
    def size(self) -> int:
        return unpacked_size(self.frame)

    def read(self) -> bytes:
        return unpack(self.frame, self.dictionary)


class Compressor:
    """Compresses values, with their site's dictionary where it has been given one."""

    def __init__(self) -> None:
        self._dictionaries = {0: b""}
        self._compressors: dict[str, zstandard.ZstdCompressor] = {}

    def use(self, site: str, content: bytes) -> None:
        dictionary = zstandard.ZstdCompressionDict(content)
        self._dictionaries[dictionary.dict_id()] = content
        self._compressors[site] = zstandard.ZstdCompressor(level=3, dict_data=dictionary)

    def knows(self, site: str) -> bool:
        return site in self._compressors

    def compress(self, value: bytes, site: str) -> bytes:
        return self._compressors[site].compress(value) if self.knows(site) else pack(value)

    def decompress(self, compressed: bytes) -> bytes:
        return unpack(compressed, self._dictionaries[_dictionary_number(compressed)])


class CompressedBlobs(Blobs):
    def __init__(self, owner: Transaction, name: str, dictionaries: str) -> None:
        super().__init__(owner, name)
        self._dictionaries = Table(owner, dictionaries, NUMBER, BYTES)
        self._counts: dict[str, int] = {}
        self._samples: dict[str, list[bytes]] = {}
        self._compressor = Compressor()
        self._dictionary = lru_cache(_SITES_WITH_DICTIONARY)(self._dictionaries.__getitem__)
        self.on_dictionary: list[Callable[[str, bytes], None]] = [self._compressor.use]
        """Each is given a site and the dictionary that has just been made for it."""

    def keep(self, key: bytes, value: bytes, site: str = "", compressed: bytes = b"") -> None:
        """`site` is given for a page, which is likely to share its template with others there.

        A worker may have `compressed` the value already. That is used unless it lacked the site's dictionary.
        """
        if key in self:
            return
        if site:
            self._learn(site, value)
        if not compressed or (self._compressor.knows(site) and not _dictionary_number(compressed)):
            compressed = self._compressor.compress(value, site)
        self.put(key, compressed)

    def read(self, key: bytes) -> bytes:
        return self.compressed(key).read()

    def compressed(self, key: bytes) -> Compressed:
        number = _dictionary_number(frame := self[key])
        return Compressed(frame, self._dictionary(number) if number else b"")

    def _learn(self, site: str, value: bytes) -> None:
        count = self._counts[site] = self._counts.get(site, 0) + 1
        if count == _TRAINED_AFTER - _SAMPLES and len(self._samples) < _SITES_WITH_DICTIONARY:
            self._samples[site] = []
        elif site in self._samples and count <= _TRAINED_AFTER:
            self._samples[site].append(_sample_of(value))
            if count == _TRAINED_AFTER:
                self._train(site)

    def _train(self, site: str) -> None:
        samples, self._samples[site] = self._samples[site], []
        if content := self._new_dictionary(samples):
            for listener in self.on_dictionary:
                listener(site, content)

    def _new_dictionary(self, samples: list[bytes]) -> bytes | None:
        number = (self._dictionaries.last_key() or _FIRST_DICTIONARY) + 1
        try:
            trained = zstandard.train_dictionary(_DICTIONARY_BYTES, [*samples], k=1024, d=8, dict_id=number)
        except zstandard.ZstdError:
            return None  # The pages are too small to learn from.
        self._dictionaries.append(number, trained.as_bytes())
        return trained.as_bytes()

    def renew_dictionaries(self, checkpoint: Callable[[], None]) -> None:
        """A dictionary quotes the values that it was made from, so it must not outlive one that is erased."""
        users: dict[int, list[bytes]] = {number: [] for number in self._dictionaries.keys()}  # noqa: SIM118
        for key in self.keys() if users else ():
            with suppress(KeyError, zstandard.ZstdError):
                users[_dictionary_number(self[key])].append(key)
        for number, keys in users.items():
            compressor = Compressor()
            samples = [_sample_of(value) for _, value in self._readable(keys[:_SAMPLES])]
            if content := self._new_dictionary(samples):
                compressor.use("", content)
            for count, (key, value) in enumerate(self._readable(keys), 1):
                self.delete(key)
                self.put(key, compressor.compress(value, ""))
                if count % _REPACKED_AT_A_TIME == 0:
                    checkpoint()
            self._dictionaries.delete(number)
        self._dictionary.cache_clear()

    def _readable(self, keys: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
        for key in keys:
            try:
                yield key, self.read(key)
            except zstandard.ZstdError:
                continue  # `check` reports it.


def _dictionary_number(compressed: bytes) -> int:
    return zstandard.get_frame_parameters(compressed).dict_id


def _sample_of(value: bytes) -> bytes:
    return value[:_SAMPLE_BYTES] + value[_SAMPLE_BYTES:][-_SAMPLE_BYTES:]
