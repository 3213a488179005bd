"""A finder's short cuts pass over no match."""

import random
import re

from onefold.search.hits.finding import Finder, Folded, Word

WORDS = ["a", "of", "tin", "tinker", "kettle", "kettledrum"]


def test_phrases_are_found_wherever_a_plain_scan_finds_them():
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choice(WORDS) + chance.choice([" ", ", ", "\n"]) for _ in range(120))
        phrase = tuple(chance.choices(WORDS, k=chance.randint(1, 3)))
        starts = [each.start() for each in re.finditer(r"\b(?=" + r"\W+".join(phrase) + r"\b)", text)]
        finder, folded = Finder(list(map(Word.exactly, phrase))), Folded(text.encode())
        assert [start for start, _ in finder.spans(folded)] == starts
        low, high = sorted(chance.sample(range(len(text)), 2))
        first = finder.first(folded, low, high)
        assert (first and first[0]) == next((start for start in starts if low <= start <= high), None)
