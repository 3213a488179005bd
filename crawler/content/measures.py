"""How much text, link text and prose lie in any range of a page's blocks."""

from functools import cached_property
from itertools import accumulate
from operator import mul

from onefold.crawler.content.outline import Box, Outline

PROSE_BYTES = 70  # a block with this much text outside links reads as a sentence


class Totals:
    """Sums over ranges of one number for each block."""

    def __init__(self, values: list[int]) -> None:
        self.values = values
        self._sums = list(accumulate(values, initial=0))
        self.total = self._sums[-1]

    def within(self, box: Box) -> int:
        return self._sums[box.end] - self._sums[box.start]

    def between(self, start: int, end: int) -> int:
        return self._sums[end] - self._sums[start]

    def of(self, kept: bytearray) -> "Totals":
        return Totals(list(map(mul, self.values, kept)))


class Measures:
    """Each is taken when first needed. They count UTF-8 bytes, so a Chinese character weighs like a word."""

    def __init__(self, page: Outline, url: str) -> None:
        self._page = page
        self._here = ("#", url + "#", url.rpartition("/")[2] + "#")

    @cached_property
    def text(self) -> Totals:
        return Totals(list(map(len, map(str.encode, self._page.blocks))))

    @cached_property
    def linked(self) -> Totals:
        sizes = self.text.values
        linked = [0] * len(sizes)
        covered = 0
        for anchor in self._page.anchors:
            if anchor.start == anchor.end < len(sizes):
                linked[anchor.start] += len(anchor.text.encode())
            elif anchor.end > covered:
                start, covered = max(anchor.start, covered), anchor.end
                linked[start:covered] = sizes[start:covered]
        return Totals(linked)

    @cached_property
    def prose(self) -> Totals:
        pairs = zip(self.text.values, self.linked.values, strict=True)
        return Totals([size - linked if size - linked >= PROSE_BYTES else 0 for size, linked in pairs])

    @cached_property
    def inward(self) -> dict[int, int]:
        """By block, the text that links to places in the page itself."""
        inward: dict[int, int] = {}
        for anchor in [anchor for anchor in self._page.anchors if "#" in anchor.href]:
            href = anchor.href
            if anchor.start == anchor.end and href.startswith(self._here) and href[1:2] not in ("/", "!"):
                inward[anchor.start] = inward.get(anchor.start, 0) + len(anchor.text.encode())
        return inward

    def link_share(self, box: Box) -> float:
        return self.linked.within(box) / self.text.within(box)

    def inward_share(self, box: Box) -> float:
        return self._inward.within(box) / self.text.within(box)

    def unlinked(self, start: int, end: int) -> int:
        return self.text.between(start, end) - self.linked.between(start, end)

    @cached_property
    def _inward(self) -> Totals:
        return Totals([self.inward.get(number, 0) for number in range(len(self._page.blocks))])
