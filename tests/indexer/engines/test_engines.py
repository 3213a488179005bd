"""Random queries on both engines, against a plain reading of what each means."""

import random

import pytest

from tests.corpus import Corpus, page

WORDS = ["ash", "asp", "birch", "cedar", "elm", "fir", "hazel", "larch", "oak", "yew"]


def random_query(chance, depth=0):
    """A query, and a function that says whether a list of words matches it."""
    kind = chance.choice(["word", "word", "phrase", "near", "prefix", *["and", "or", "not"] * (3 - depth)])
    a, b = chance.sample(WORDS, 2)
    if kind == "word":
        return a, lambda words: a in words
    if kind == "prefix":
        return f"{a[:2]}*", lambda words: any(word.startswith(a[:2]) for word in words)
    if kind == "phrase":
        phrase = " ".join(chance.choices(WORDS, k=chance.randint(2, 3)))
        return f'"{phrase}"', lambda words: f" {phrase} " in f" {' '.join(words)} "
    if kind == "near":
        slack = chance.randint(1, 4)
        return f'"{a} {b}"~{slack}', lambda words: any(
            word == a and b in words[max(at - slack - 1, 0) : at + slack + 2] for at, word in enumerate(words)
        )
    if kind == "not":
        text, test = random_query(chance, depth + 1)
        return f"(NOT {text})", lambda words: not test(words)
    texts, tests = zip(*(random_query(chance, depth + 1) for _ in range(chance.randint(2, 4))), strict=True)
    combine = all if kind == "and" else any
    return f"({f' {kind.upper()} '.join(texts)})", lambda words: combine(test(words) for test in tests)


@pytest.mark.parametrize("engine", ["tantivy", "whoosh"])
def test_hits_are_what_the_query_means(data, engine):
    chance = random.Random(7)
    texts = {}
    with Corpus(data, engine=engine) as corpus:
        for _ in range(3):  # several segments, with replaced entries in them
            batch = {
                f"c{chance.randrange(60)}": chance.choices(WORDS, k=chance.randint(1, 12)) for _ in range(30)
            }
            corpus.index({name: [page(f"/{name}", " ".join(words))] for name, words in batch.items()})
            texts |= batch
        for _ in range(200):
            query, test = random_query(chance)
            assert corpus.found(query) == {name for name, words in texts.items() if test(words)}, query
