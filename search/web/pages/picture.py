"""Lays out a cluster's tree of evidence for SVG, pruned to fit a screen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from onefold.search.web.display import distinct_labels

MAX_ROWS = 11
BOX_HEIGHT = 46
_PITCH = 56
_WIDE, _GAPS = 1040, 160
_NARROW, _INDENT = 340, 22
_MARGIN = 8  # Room for the stacked boxes that show a bundle.
_LETTER = 7.3  # The width of a letter in the labels' monospaced font.
_DETAIL = [(9, 9), (7, 4), (5, 3), (4, 2), (3, 2), (3, 1), (2, 1), (1, 1), (1, 0), (0, 0)]
"""Levels of detail to try: how many members of one reason to draw at the first and the second level."""


class MemberLink(NamedTuple):
    """The evidence that holds a member to another."""

    url: str
    via: str
    reason: str
    similarity: float | None = None


class Branch(Struct):
    """A member, or a bundle of all the further members that have its `via` and `reason`."""

    tie: MemberLink
    bundled: int = 0
    beyond: int = 0  # members that hang on this one and are not drawn
    children: list["Branch"] = []

    @property
    def rows(self) -> int:
        return sum(child.rows for child in self.children) or 1


class DrawnBox(NamedTuple):
    branch: Branch
    x: float
    y: float
    width: float
    edge: str  # SVG path from the parent; empty for the root

    @property
    def letters(self) -> int:
        return int((self.width - 26) / _LETTER)


class Drawing(NamedTuple):
    width: int
    height: float
    boxes: list[DrawnBox]

    def labels(self) -> list[str]:
        """A label for each box, different for any two members."""
        return distinct_labels([(box.branch.tie.url, box.branch.tie.via, box.letters) for box in self.boxes])


def outline(ties: Iterable[MemberLink], root: str) -> Branch:
    """The two levels below `root`, in as much detail as fits. Every member below it is drawn or counted."""
    held: dict[str, list[MemberLink]] = defaultdict(list)
    for tie in ties:
        if tie.url != root:
            held[tie.via].append(tie)
    order = [root]
    for url in order:
        order += [tie.url for tie in held.get(url, ())]
    below: dict[str, int] = {}
    for url in reversed(order):
        below[url] = sum(1 + below[tie.url] for tie in held.get(url, ()))

    def branches(url: str, detail: tuple[int, ...]) -> Iterator[Branch]:
        by_reason = defaultdict(list)
        for tie in sorted(held.get(url, ()), key=lambda tie: -below[tie.url]):
            by_reason[tie.reason].append(tie)
        for group in by_reason.values():
            # A bundle of one would save no room.
            drawn = len(group) if len(group) <= detail[0] + 1 else detail[0]
            for tie in group[:drawn]:
                if any(detail[1:]):
                    yield Branch(tie, children=list(branches(tie.url, detail[1:])))
                else:
                    yield Branch(tie, beyond=below[tie.url])
            if rest := group[drawn:]:
                yield Branch(rest[0], bundled=len(rest), beyond=sum(below[tie.url] for tie in rest))

    for detail in _DETAIL:
        tree = Branch(MemberLink(root, "", ""), children=list(branches(root, detail)))
        if tree.rows <= MAX_ROWS:
            break
    return tree


def draw_wide(tree: Branch) -> Drawing:
    """Lays the tree out from left to right, with a column for each level."""
    columns = 3 if any(child.children for child in tree.children) else 2
    gap = _GAPS // (columns - 1)
    width = (_WIDE - _MARGIN - _GAPS) // columns
    boxes = []

    def place(branch: Branch, x: float, row: int, start: tuple[float, float] | None) -> None:
        y = (row + (branch.rows - 1) / 2) * _PITCH + 2
        middle, bend = y + BOX_HEIGHT / 2, x - gap / 2
        edge = f"M{start[0]} {start[1]}C{bend} {start[1]} {bend} {middle} {x} {middle}" if start else ""
        boxes.append(DrawnBox(branch, x, y, width, edge))
        for child in branch.children:
            place(child, x + width + gap, row, (x + width, middle))
            row += child.rows

    place(tree, 1, 0, None)
    return Drawing(_WIDE, tree.rows * _PITCH, boxes)


def draw_narrow(tree: Branch) -> Drawing:
    """Lays the tree out from top to bottom, with each level indented, for a phone."""
    boxes: list[DrawnBox] = []

    def place(branch: Branch, x: float, top: float | None) -> None:
        y = len(boxes) * _PITCH + 2
        edge = f"M{x - _INDENT / 2} {top}V{y + BOX_HEIGHT / 2 - 8}q0 8 8 8H{x}" if top else ""
        boxes.append(DrawnBox(branch, x, y, _NARROW - _MARGIN - x, edge))
        for child in branch.children:
            place(child, x + _INDENT, y + BOX_HEIGHT)

    place(tree, 1, None)
    return Drawing(_NARROW, len(boxes) * _PITCH, boxes)
