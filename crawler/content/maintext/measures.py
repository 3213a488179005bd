"""How much text, link text and prose lie in any range of a page's blocks."""

from bisect import bisect_left
from functools import cached_property
from itertools import accumulate
from operator import attrgetter, mul

from onefold.crawler.content.maintext.outline import Box, Hyperlink, Outline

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
    """They count UTF-8 bytes, so a Chinese character weighs like a word."""

    def __init__(self, page: Outline) -> None:
        self._page = page
        self.text = Totals(list(map(len, map(str.encode, page.blocks))))
        self.linked = Totals(_linked_sizes(page.hyperlinks, self.text.values))

    @cached_property
    def prose(self) -> Totals:
        pairs = zip(self.text.values, self.linked.values, strict=True)
        return Totals([size - linked if size - linked >= PROSE_BYTES else 0 for size, linked in pairs])

    @cached_property
    def inward(self) -> dict[int, int]:
        """By block, the text that links to places in the page itself."""
        inward: dict[int, int] = {}
        # The same bytes must give the same text at any URL, so a link such as "page.html#part" is known to
        # stay on the page by bearing the name of one of its headings.
        headings = {self._page.blocks[box.start] for box in self._page.headings}
        for hyperlink in [each for each in self._page.hyperlinks if "#" in each.href]:
            is_local = hyperlink.href.startswith("#") and not hyperlink.href.startswith(("#/", "#!"))
            if hyperlink.start == hyperlink.end and (is_local or hyperlink.text in headings):
                inward[hyperlink.start] = inward.get(hyperlink.start, 0) + len(hyperlink.text.encode())
        return inward

    def link_share(self, box: Box) -> float:
        return self.linked.within(box) / self.text.within(box)

    def inward_share(self, box: Box) -> float:
        return self._inward.within(box) / self.text.within(box)

    def lists_parts_of_one_page(self, box: Box) -> bool:
        hyperlinks, block_of = self._page.hyperlinks, attrgetter("start")
        first = bisect_left(hyperlinks, box.start, key=block_of)
        inside = hyperlinks[first : bisect_left(hyperlinks, box.end, first, key=block_of)]
        targets = {hyperlink.href.partition("#")[:2] for hyperlink in inside}
        return len(targets) == 1 and all(file and mark for file, mark in targets)

    def unlinked(self, start: int, end: int) -> int:
        return self.text.between(start, end) - self.linked.between(start, end)

    @cached_property
    def _inward(self) -> Totals:
        return Totals([self.inward.get(number, 0) for number in range(len(self._page.blocks))])


def _linked_sizes(hyperlinks: list[Hyperlink], sizes: list[int]) -> list[int]:
    linked = [0] * len(sizes)
    covered = 0
    for hyperlink in hyperlinks:
        if hyperlink.start == hyperlink.end < len(sizes):
            linked[hyperlink.start] += len(hyperlink.text.encode())
        elif hyperlink.end > covered:
            start, covered = max(hyperlink.start, covered), hyperlink.end
            linked[start:covered] = sizes[start:covered]
    return linked
