"""Response bodies, kept once each and compressed with what their site's pages have in common."""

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
_SITES_WITH_DICTIONARY = 32  # in one run, since each needs a compressor in memory


def body_key(digest: bytes, payload: bytes) -> bytes:
    """SHA-1 leads, so that a WARC revisit finds its body; a second hash tells SHA-1 collisions apart."""
    return digest + xxhash.xxh3_64_digest(payload)


class Bodies(Blobs):
    def __init__(self, owner: Transaction, name: str) -> None:
        super().__init__(owner, name)
        self._dictionaries = Table(owner, "dictionaries", NUMBER, BYTES)
        self._counts: dict[str, int] = {}
        self._samples: dict[str, list[bytes]] = {}
        self._compressors: dict[str, zstandard.ZstdCompressor] = {}
        self._decompressors: dict[int, zstandard.ZstdDecompressor] = {}

    def keep(self, key: bytes, body: bytes, site: str = "") -> None:
        """`site` is given for a page, which is likely to share its template with others there."""
        if key not in self:
            compressor = self._compressors.get(site) or (site and self._learn(site, body))
            self.put(key, compressor.compress(body) if compressor else pack(body))

    def read(self, key: bytes) -> bytes:
        packed = self[key]
        number = zstandard.get_frame_parameters(packed).dict_id
        if not number:
            return unpack(packed)
        if number not in self._decompressors:
            if len(self._decompressors) > _SITES_WITH_DICTIONARY:
                self._decompressors.clear()
            dictionary = zstandard.ZstdCompressionDict(self._dictionaries[number])
            self._decompressors[number] = zstandard.ZstdDecompressor(dictionary)
        return self._decompressors[number].decompress(packed)

    def _learn(self, site: str, body: bytes) -> zstandard.ZstdCompressor | None:
        count = self._counts[site] = self._counts.get(site, 0) + 1
        if count == _TRAINED_AFTER - _SAMPLES and len(self._samples) < _SITES_WITH_DICTIONARY:
            self._samples[site] = []
        elif site in self._samples and count <= _TRAINED_AFTER:
            self._samples[site].append(body[:_SAMPLE_BYTES] + body[_SAMPLE_BYTES:][-_SAMPLE_BYTES:])
            if count == _TRAINED_AFTER:
                return self._train(site)
        return None

    def _train(self, site: str) -> zstandard.ZstdCompressor | None:
        samples, self._samples[site] = self._samples[site], []
        number = (self._dictionaries.last_key() or _FIRST_DICTIONARY) + 1
        try:
            trained = zstandard.train_dictionary(_DICTIONARY_BYTES, [*samples], k=1024, d=8, dict_id=number)
        except zstandard.ZstdError:
            return None  # the pages are too small to learn from
        self._dictionaries.append(number, trained.as_bytes())
        self._compressors[site] = zstandard.ZstdCompressor(level=3, dict_data=trained)
        return self._compressors[site]
