"""Whether a page repeats enough of another to be the view that its URL says it is."""

from onefold.dedup.near.likeness import MIN_WORDS
from onefold.dedup.near.overlap import Body, Overlap
from onefold.dedup.text.shingles import among, shingles
from onefold.dedup.text.words import hash_words
from onefold.dedup.urls.views import ViewKind
from onefold.store.clusters import Text

_REPEATED = 0.6
"""The share of a page that its view repeats."""
_FORM_SHINGLES = 60
"""What a view may add to its page: a form's labels, and not a book's other chapters."""
_LONGEST_LABEL = 200  # characters
_OPENING_WORDS = 2 * MIN_WORDS


def may_be_view(kind: ViewKind, view: Text, page: Text, bodies: tuple[Body, Body]) -> bool:
    if kind == "order":
        return view.subject == page.subject
    if not _names(view, bodies[0], page.subject):
        return False
    overlap = Overlap.of(*bodies)
    return _is_about(view, page, bodies, overlap) if kind == "comments" else _repeats(overlap)


def _names(view: Text, body: Body, subject: str) -> bool:
    words = set(hash_words(subject).tolist())
    in_name = words <= set(hash_words(f"{view.subject} {view.title}").tolist())
    return bool(words) and (in_name or subject in body.blocks)


def _repeats(overlap: Overlap) -> bool:
    added, _ = overlap.unshared
    return overlap.shared >= _REPEATED * overlap.second and added <= max(_FORM_SHINGLES, overlap.second / 2)


def _is_about(view: Text, page: Text, bodies: tuple[Body, Body], overlap: Overlap) -> bool:
    """Comments may be longer than their post, and a form may repeat no more than its product's name."""
    if _repeats(overlap):
        return True
    if not view.url.startswith(page.url.removesuffix(".html")):
        return False  # /reviews/kettle is an article of its own
    opening = shingles(bodies[1].words[:_OPENING_WORDS])
    opens_alike = among(opening, bodies[0].shingles).sum() >= _REPEATED * len(opening) > 0
    # /film/review may be a critic's short review, unlike /film/review/add.
    has_prose = any(len(block) > _LONGEST_LABEL for block in bodies[0].blocks)
    is_article = has_prose and view.url.removeprefix(page.url).strip("/").isalpha()
    return bool(opens_alike) or (overlap.unshared[0] <= _FORM_SHINGLES and not is_article)
