"""A pattern finds whole words only, and passes over no match."""

import random
import re

from onefold.search.hits.finding import FoldedText, WordPattern, run_of

WORDS = ["a", "of", "tin", "tinker", "kettle", "kettledrum"]


def test_phrases_are_found_wherever_a_plain_scan_finds_them():
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choice(WORDS) + chance.choice([" ", ", ", "\n"]) for _ in range(120))
        phrase = chance.choices(WORDS, k=chance.randint(1, 3))
        plain = re.compile(r"\b" + r"\W+".join(phrase) + r"\b")
        pattern, folded = WordPattern(run_of(phrase)), FoldedText(text)
        assert list(pattern.spans(folded)) == [each.span() for each in plain.finditer(text)]
        start = chance.randrange(len(text))
        assert pattern.first(folded, start) == ((found := plain.search(text, start)) and found.span())
