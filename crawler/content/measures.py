"""How much text, link text and prose lie in any range of a page's blocks."""

from itertools import accumulate

from onefold.crawler.content.outline import Box, Outline

PROSE_BYTES = 70  # a block with this much text outside links reads as a sentence


class Measures:
    """Sizes are in UTF-8 bytes, which weighs a Chinese character like a short word."""

    def __init__(self, page: Outline, url: str) -> None:
        self.sizes = sizes = list(map(len, map(str.encode, page.blocks)))
        self.linked = linked = [0] * (len(sizes) + 1)
        inward = linked.copy()
        here = ("#", url + "#", url.rpartition("/")[2] + "#")
        covered = 0
        for anchor in page.anchors:
            start, end = anchor.start, anchor.end
            if start == end:
                size = len(anchor.text.encode())
                linked[start] += size
                if anchor.href.startswith(here) and not anchor.href.startswith(("#/", "#!")):
                    inward[start] += size
            elif end > covered:
                start = max(start, covered)
                linked[start:end] = sizes[start:end]
                covered = end
        self._size = [0, *accumulate(sizes)]
        self._linked = [0, *accumulate(linked)]
        self._inward = [0, *accumulate(inward)]

    def size(self, box: Box) -> int:
        return self._size[box.end] - self._size[box.start]

    def link_share(self, box: Box) -> float:
        return (self._linked[box.end] - self._linked[box.start]) / self.size(box)

    def inward_share(self, box: Box) -> float:
        """The share of its text that links to places in the page itself."""
        return (self._inward[box.end] - self._inward[box.start]) / self.size(box)

    def prose(self, kept: bytearray) -> "Totals":
        return Totals(
            [
                size - linked if keep and size - linked >= PROSE_BYTES else 0
                for size, linked, keep in zip(self.sizes, self.linked, kept, strict=False)
            ]
        )

    def text(self, kept: bytearray) -> "Totals":
        return Totals(list(map(int.__mul__, self.sizes, kept)))


class Totals:
    """Sums over ranges of one number for each block."""

    def __init__(self, values: list[int]) -> None:
        self.values = values
        self._sums = [0, *accumulate(values)]
        self.total = self._sums[-1]

    def within(self, box: Box) -> int:
        return self._sums[box.end] - self._sums[box.start]

    def between(self, start: int, end: int) -> int:
        return self._sums[end] - self._sums[start]


def holds(outer: Box, inner: Box | None) -> bool:
    return inner is not None and outer.start <= inner.start and inner.end <= outer.end


def clear(kept: bytearray, start: int, end: int) -> None:
    if start < end:
        kept[start:end] = bytes(end - start)
