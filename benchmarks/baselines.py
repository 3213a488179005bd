"""The textbook duplicate detectors, on all of a page's visible text."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations

import xxhash
from rensa import RMinHash, RMinHashLSH
from selectolax.lexbor import LexborHTMLParser
from simhash import Simhash

_PERMUTATIONS, _BANDS = 128, 16


def shingles_of(html: str | bytes) -> list[str]:
    tree = LexborHTMLParser(html)
    tree.strip_tags(["script", "style", "template"])
    words = re.findall(r"\w+", (tree.body or tree).text(separator=" ").lower())
    return list({" ".join(words[at : at + 3]) for at in range(max(len(words) - 2, 1))})


def components(names: Iterable[str], pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    parents = {name: name for name in names}

    def root(name: str) -> str:
        while parents[name] != name:
            parents[name] = name = parents[parents[name]]
        return name

    for first, second in pairs:
        parents[root(first)] = root(second)
    return {name: root(name) for name in parents}


def baselines(pages: dict[str, str | bytes]) -> dict[str, dict[str, str]]:
    """Each page's cluster by SimHash at distance 3, and by MinHash LSH at 0.8."""
    simhashes, blocks, minhashes = {}, defaultdict(list), []
    names, lsh, alike = list(pages), RMinHashLSH(0.8, _PERMUTATIONS, _BANDS), []
    for number, (name, html) in enumerate(pages.items()):
        shingles = shingles_of(html)
        value = simhashes[name] = Simhash(shingles, hashfunc=xxhash.xxh3_64_digest).value
        for block in range(4):
            blocks[block, value >> 16 * block & 0xFFFF].append(name)
        minhashes.append(minhash := RMinHash(_PERMUTATIONS, 1))
        minhash.update(shingles)
        alike += [
            (name, names[other]) for other in lsh.query(minhash) if minhash.jaccard(minhashes[other]) >= 0.8
        ]
        lsh.insert(number, minhash)
    candidates = (pair for bucket in blocks.values() for pair in combinations(bucket, 2))
    close = ((a, b) for a, b in candidates if (simhashes[a] ^ simhashes[b]).bit_count() <= 3)
    return {"SimHash": components(names, close), "MinHash": components(names, alike)}
