import numpy as np
import pytest
from simhash import Simhash

from onefold.dedup.text.fingerprints import analyse, simhash
from onefold.dedup.text.phrases import PhraseMemory
from onefold.dedup.text.shingles import distinct, shingles
from onefold.dedup.text.sketches import estimate_similarity
from onefold.dedup.text.words import hash_words
from onefold.store.documents import Document
from tests.site import prose


def analysis(*blocks, url="http://site.test/", title="", heading=""):
    return analyse(Document(title, heading, list(blocks), [], ""), url)


def test_simhash_equals_the_packages():
    for words in (3, 4, 50, 2000):
        features = distinct(shingles(hash_words(prose(words, words))))
        hashes = {str(feature).encode(): feature.to_bytes(8) for feature in features.tolist()}
        theirs = Simhash(
            [name.decode() for name in hashes], hashfunc=lambda name, known=hashes: known.get(name, b"")
        )
        assert simhash(features) == theirs.value
    assert simhash(np.zeros(0, np.uint64)) == 0


def test_a_sketch_estimates_the_overlap():
    for words in (30, 300, 5000):
        text = prose(words, 2 * words).split()
        first = analysis(" ".join(text[:words])).fingerprint.sketch
        for shift in (0, words // 9, words // 3, words):
            second = analysis(" ".join(text[shift : shift + words])).fingerprint.sketch
            exact = max(words - 2 - shift, 0) / (words - 2 + shift)
            assert estimate_similarity(first, second) == pytest.approx(exact, abs=0.07)


def test_words_in_any_script():
    words = hash_words("Straße, co\u00adop—ПРИВЕТ! 港口 हिन्दी PG_dump Cafe\u0301").tolist()
    plain = ["strasse", "coop", "привет", "港", "口", "हिन्दी", "pg_dump", "café"]
    assert [[word] for word in words] == [hash_words(word).tolist() for word in plain]


def test_no_word_gives_no_analysis():
    assert analysis("— * —") is None


def test_the_key_is_blind_to_plain_noise_and_the_content_is_not_blind_to_comments():
    first, second = (analysis(prose(1), f"{n} views") for n in (1, 2))
    assert (first.text, first.content, first.fingerprint) == (second.text, second.content, second.fingerprint)
    commented = analyse(Document("", "", [prose(1)], [], "", comments="Well said."), "http://site.test/")
    assert commented.text == first.text
    assert commented.content != first.content


def test_a_text_without_a_heading_is_told_by_its_title():
    assert analysis("Click to enlarge", title="Oak").text != analysis("Click to enlarge", title="Elm").text


def test_what_is_news_to_a_host():
    memory = PhraseMemory()

    def is_news(*blocks, url="http://site.test/", host="site.test"):
        return memory.news(host, analysis(*blocks, url=url).phrases).at_all

    assert is_news("No events are planned in May 2031 so far", "Oak table", "Elm chair")
    assert not is_news("No events are planned in June 2032 so far", "Elm chair", "Oak table")
    assert not is_news("No events are planned in Lisbon so far", url="http://site.test/?town=lisbon")
    assert is_news("No events are planned in Porto so far")
    assert is_news("Ash")
    assert is_news("You are visitor 5001 to this entry about alder")
    assert not is_news("You are visitor 5002 to this entry about alder")
    assert is_news("You are visitor 5003 to this entry about birch")
    assert is_news("Oak table", host="other.test")
