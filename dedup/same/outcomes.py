"""What a comparison of two pages can find."""

from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    SAME = "same"  # every difference is explained, so they are one cluster
    VARIANTS = "variants"  # they are alike but a difference counts, so they are one family
    DIFFERENT = "different"


class Explanation(StrEnum):
    """Why a difference does not count."""

    TYPOGRAPHY = "typography"
    LEARNED_NOISE = "learned-noise"
    NOISE = "noise"
    ADDRESS = "address"
    VERSION = "version"
    DECLARED = "declared"
    VIEW = "view"
    REPRINT = "reprint"
    TEMPLATE = "template"


EXPLAINED = {
    Explanation.TYPOGRAPHY: "typography",
    Explanation.LEARNED_NOISE: "noise that the site showed when one URL was fetched twice",
    Explanation.NOISE: "a counter, a time stamp or a session id",
    Explanation.ADDRESS: "each page's own address",
    Explanation.VERSION: "each page's own version",
    Explanation.DECLARED: "lines added around a text that rel=canonical names",
    Explanation.VIEW: "what a view adds or leaves out",
    Explanation.REPRINT: "a reprint's headline, credits or cuts",
    Explanation.TEMPLATE: "what stands around the text on another site, language, version or view",
}


class Difference(NamedTuple):
    """What two pages say in one place. A side that says nothing there is empty."""

    first: str
    second: str
    explanation: Explanation | None = None  # None if the difference counts
