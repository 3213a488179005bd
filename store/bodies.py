"""Response bodies, kept once each and compressed with what their site's pages have in common."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import xxhash
import zstandard

from onefold.store.lmdb.blobs import Blobs
from onefold.store.lmdb.packing import pack, unpack
from onefold.store.lmdb.table import BYTES, NUMBER, Table, Transaction

_SAMPLES = 64
_SAMPLE_BYTES = 8000  # from each end of a page, where its template is
_DICTIONARY_BYTES = 32 * 1024
_FIRST_DICTIONARY = 32_768  # Zstandard reserves the ids below
_TRAINED_AFTER = 256  # bodies, so that a dictionary saves more than its own size
_REPACKED_AT_A_TIME = 2000
_SITES_WITH_DICTIONARY = 32  # in one run, since each needs a compressor in memory


def body_key(digest: bytes, payload: bytes) -> bytes:
    """SHA-1 leads, so that a WARC revisit finds its body; a second hash tells SHA-1 collisions apart."""
    return digest + xxhash.xxh3_64_digest(payload)


class Packer:
    """Compresses bodies, with their site's dictionary where it has been given one."""

    def __init__(self, dictionary_of: Callable[[int], bytes] | None = None) -> None:
        """`dictionary_of` finds those that it was not given, by their number."""
        self._given: dict[int, bytes] = {}
        self._dictionary_of = dictionary_of or self._given.__getitem__
        self._compressors: dict[str, zstandard.ZstdCompressor] = {}
        self._decompressors: dict[int, zstandard.ZstdDecompressor] = {}

    def use(self, site: str, content: bytes) -> None:
        dictionary = zstandard.ZstdCompressionDict(content)
        self._given[dictionary.dict_id()] = content
        self._compressors[site] = zstandard.ZstdCompressor(level=3, dict_data=dictionary)

    def pack(self, body: bytes, site: str) -> bytes:
        return self._compressors[site].compress(body) if site in self._compressors else pack(body)

    def unpack(self, packed: bytes) -> bytes:
        number = zstandard.get_frame_parameters(packed).dict_id
        if not number:
            return unpack(packed)
        if number not in self._decompressors:
            if len(self._decompressors) > _SITES_WITH_DICTIONARY:
                self._decompressors.clear()
            dictionary = zstandard.ZstdCompressionDict(self._dictionary_of(number))
            self._decompressors[number] = zstandard.ZstdDecompressor(dictionary)
        return self._decompressors[number].decompress(packed)


class Bodies(Blobs):
    def __init__(self, owner: Transaction, name: str) -> None:
        super().__init__(owner, name)
        self._dictionaries = Table(owner, "dictionaries", NUMBER, BYTES)
        self._counts: dict[str, int] = {}
        self._samples: dict[str, list[bytes]] = {}
        self._packer = Packer(self._dictionaries.__getitem__)
        self.on_dictionary: list[Callable[[str, bytes], None]] = [self._packer.use]
        """Each is given a site and the dictionary that has just been made for it."""

    def keep(self, key: bytes, body: bytes, site: str = "", packed: bytes = b"") -> None:
        """`site` is given for a page, which is likely to share its template with others there."""
        if key not in self:
            if site:
                self._learn(site, body)
            self.put(key, packed or self._packer.pack(body, site))

    def read(self, key: bytes) -> bytes:
        return self._packer.unpack(self[key])

    def _learn(self, site: str, body: bytes) -> None:
        count = self._counts[site] = self._counts.get(site, 0) + 1
        if count == _TRAINED_AFTER - _SAMPLES and len(self._samples) < _SITES_WITH_DICTIONARY:
            self._samples[site] = []
        elif site in self._samples and count <= _TRAINED_AFTER:
            self._samples[site].append(_sample_of(body))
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
            return None  # the pages are too small to learn from
        self._dictionaries.append(number, trained.as_bytes())
        return trained.as_bytes()

    def renew_dictionaries(self, checkpoint: Callable[[], None]) -> None:
        """A dictionary quotes the bodies that it was made from, so it must not outlive one that is erased."""
        users: dict[int, list[bytes]] = {number: [] for number in self._dictionaries.keys()}  # noqa: SIM118
        for key in self.keys() if users else ():
            with suppress(KeyError, zstandard.ZstdError):
                users[zstandard.get_frame_parameters(self[key]).dict_id].append(key)
        for number, keys in users.items():
            packer = Packer()
            if content := self._new_dictionary(
                [_sample_of(body) for _, body in self._sound(keys[:_SAMPLES])]
            ):
                packer.use("", content)
            for count, (key, body) in enumerate(self._sound(keys), 1):
                self.delete(key)
                self.put(key, packer.pack(body, ""))
                if count % _REPACKED_AT_A_TIME == 0:
                    checkpoint()
            self._dictionaries.delete(number)

    def _sound(self, keys: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
        for key in keys:
            try:
                yield key, self.read(key)
            except zstandard.ZstdError:
                continue  # `check` reports it.


def _sample_of(body: bytes) -> bytes:
    return body[:_SAMPLE_BYTES] + body[_SAMPLE_BYTES:][-_SAMPLE_BYTES:]
