import random

import pytest
import zstandard

from onefold.store.records import Fingerprint
from tests.site import html, prose


@pytest.mark.parametrize("size", [0, 1, 1000, 1001, 4079, 4080, 4081, 8175, 8176, 3_000_000])
def test_a_value_of_any_size_comes_back_whole(tables, size):
    value = random.Random(size).randbytes(size)
    tables.documents.put(b"before", b"a" * 1500)
    tables.documents.put(b"key", value)
    tables.documents.put(b"after", b"z" * 1500)
    assert [tables.documents[key] for key in (b"before", b"key", b"after")] == [
        b"a" * 1500,
        value,
        b"z" * 1500,
    ]


def test_a_key_keeps_its_first_value(tables):
    tables.documents.put(b"key", b"first")
    tables.documents.put(b"key", b"second")
    assert (len(tables.documents), tables.documents[b"key"]) == (1, b"first")


def test_a_deleted_value_leaves_no_piece_behind(tables):
    tables.documents.put(b"kept", b"k" * 5000)
    tables.documents.put(b"long", b"l" * 7000)
    tables.documents.delete(b"long")
    tables.documents.put(b"short", b"s")
    assert b"long" not in tables.documents
    assert (tables.documents[b"kept"], tables.documents[b"short"]) == (b"k" * 5000, b"s")


def test_freed_space_is_used_again(store):
    def replace_everything(round_):
        with store.write() as tables:
            for key in list(tables.documents.keys()):
                tables.documents.delete(key)
            for number in range(100):
                tables.documents.put(b"%d %d" % (round_, number), bytes(10_000))
        return (store.path / "store.lmdb").stat().st_size

    sizes = [replace_everything(round_) for round_ in range(20)]
    assert sizes[-1] < 1.2 * sizes[4]


def test_a_large_sites_bodies_get_a_dictionary_that_any_later_reader_finds(store):
    bodies = [html(prose(number, 24), footer=prose("template", 300)).encode() for number in range(300)]
    with store.write() as tables:
        for number, body in enumerate(bodies):
            tables.bodies.keep(b"%d" % number, body, "site.test")
        tables.bodies.keep(b"elsewhere", bodies[0], "other.test")
    with store.read() as tables:
        assert [tables.body(b"%d" % number) for number in range(300)] == bodies
        assert len(tables.bodies[b"299"]) < len(tables.bodies[b"0"]) / 3
        assert zstandard.get_frame_parameters(tables.bodies[b"elsewhere"]).dict_id == 0


def test_what_a_worker_compressed_without_the_sites_dictionary_is_compressed_again(tables):
    texts = [(prose(number, 24) + prose("template", 300)).encode() for number in range(300)]
    for number, text in enumerate(texts):
        tables.documents.keep(b"%d" % number, text, "site.test", zstandard.compress(text))
    assert tables.documents[b"0"] == zstandard.compress(texts[0])
    assert len(tables.documents[b"299"]) < len(tables.documents[b"0"]) / 3
    assert tables.documents.read(b"299") == texts[299]


def test_bodies_too_small_to_learn_from_are_kept_all_the_same(tables):
    bodies = [b"%d" % number for number in range(300)]
    for body in bodies:
        tables.bodies.keep(body, body, "site.test")
    assert list(map(tables.body, bodies)) == bodies


def test_a_record_kept_as_a_blob_can_be_replaced(tables):
    for words in (1, 1, 2):
        tables.fingerprints.put(b"text", Fingerprint(0, b"", words, "", b""))
        assert tables.fingerprints[b"text"].words == words
    assert (len(tables.fingerprints), tables.fingerprints.get(b"other")) == (1, None)
