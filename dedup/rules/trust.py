"""Where a guessed or learned rule may be believed: only where it was seen to hold."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import xxhash

from onefold.dedup.rules import mirrors
from onefold.dedup.rules.rewrites import INDEX_FILE, reduce
from onefold.dedup.urls.keys import path_of
from onefold.dedup.urls.parameters import PAGING, base_of, params_of, without_params
from onefold.store.records import Rule

EXAMPLES = 3
_PAIRS = 4
_MOST_PAIRS_ONCE_NARROWED = 12
_MOST_FACETS = 2000
_LINKED = "linked"
# Once so many values or file names have agreed, a further one needs no pair of its own.
_ENOUGH = {"value": 12, "file": 4}
_WORD = re.compile(r"[A-Za-z_-]{0,12}|[01]")
_SMALL_NUMBER = re.compile(r"[0-9]{1,4}")
_DIGIT = re.compile(r"\d")
_IDENTIFIER = re.compile(r"^[\W\d]+$|(?:\d\D*){3}")  # unlike "ch2", which is a name
_EXCEPT = ", except "
_PLACES_NAMED = 3


class Scope(NamedTuple):
    """The circumstances of one URL under a rule."""

    facets: tuple[str, ...]  # each needs an agreeing pair
    path: str

    @property
    def directory(self) -> str:
        return self.facets[0]

    @property
    def whole(self) -> str:
        return " ".join(("all", *self.facets))


def needs_evidence(rule: Rule) -> bool:
    return rule.origin in ("guessed", "learned")


def pairs_needed(rule: Rule) -> int:
    if rule.origin == "guessed":
        return _PAIRS
    return mirrors.PAIRS_OF_EDITIONS if mirrors.edition_of(rule) else mirrors.KINDS.get(rule.kind, _PAIRS)


def audit_interval(rule: Rule) -> int:
    return 20 if rule.kind in mirrors.KINDS else 25


def scope_of(rule: Rule, url: str, *, twin_links_to_it: bool) -> Scope:
    base = base_of(url)
    path = path_of(base)
    below = "/" + base.removeprefix(rule.source) if rule.kind in mirrors.KINDS else path
    if rule.kind == "tail":
        below = below.removesuffix(rule.source)
    names = INDEX_FILE.sub("", below).rstrip("/").split("/")
    wild = _IDENTIFIER if rule.kind == "prefix" else _DIGIT
    *directories, file = ("*" if wild.search(name) else name for name in names)
    directory = "/".join(directories[:3])
    facets = [mirrors.DIRECTORY + directory]
    if twin_links_to_it:
        facets.append(_LINKED)  # as next pages and translations are
    if rule.kind == "params":
        facets += _param_facets(rule, url, f"{directory}/{file}", twin_links_to_it=twin_links_to_it)
    return Scope(tuple(facets), f"path:{path}")


def _param_facets(rule: Rule, url: str, place: str, *, twin_links_to_it: bool) -> Iterator[str]:
    """`place` is the URL's path, with a wildcard for each name that holds a number."""
    dropped, params = rule.source.split("&"), dict.fromkeys(sorted(params_of(url)))
    if len(dropped) > 1:
        yield "with:" + "&".join(name for name, _ in params if name in dropped)
    for name, value in params:
        is_paging = PAGING.fullmatch(name) is not None
        if name not in dropped:
            yield f"beside:{name}"
        elif _WORD.fullmatch(value):
            yield f"value:{name}={value}"  # that ?page=1 is the first page says nothing of ?page=2
        elif not _SMALL_NUMBER.fullmatch(value):
            yield f"kind:{name}={'number' if value.isdigit() else 'token'}"
        # What is left may be a page number here, whatever it is elsewhere.
        elif is_paging and twin_links_to_it:
            yield f"number:{path_of(without_params(url, dropped.__contains__))}"
        elif is_paging or twin_links_to_it:
            yield f"number:{place}"
        else:
            yield f"file:{place}"


def is_barred(rule: Rule, scope: Scope) -> bool:
    return scope.whole in rule.barred or scope.path in rule.barred or mirrors.is_barred(rule, scope.directory)


def is_barred_at(rule: Rule, url: str) -> bool:
    """Like `is_barred`, for a URL whose twin's links are not known yet."""
    return bool(rule.barred) and is_barred(rule, scope_of(rule, url, twin_links_to_it=False))


def pairs_missing(rule: Rule, scope: Scope) -> int:
    """How many more agreeing pairs this scope needs before its URLs may be skipped."""
    needed, agreed = pairs_needed(rule), rule.agreed
    support = agreed.get(_LINKED, 0) if _LINKED in scope.facets else rule.support
    if rule.kind in mirrors.KINDS:
        return mirrors.pairs_missing(rule, scope.directory, support, needed)
    if rule.barred:
        return max(_pairs_once_narrowed(rule) - agreed.get(scope.whole, 0), 0)
    if support < needed:
        return needed - support
    return int(any(facet not in agreed and not _is_waived(rule, facet) for facet in scope.facets))


def _pairs_once_narrowed(rule: Rule) -> int:
    """A parameter that matters in many circumstances may well matter on some pages of the next one."""
    failures = len(rule.barred) // 2  # each bars its circumstances and its path
    return min(pairs_needed(rule) * failures, _MOST_PAIRS_ONCE_NARROWED)


def is_trusted(rule: Rule, scope: Scope) -> bool:
    return not (is_over(rule) or is_barred(rule, scope) or pairs_missing(rule, scope))


def _is_waived(rule: Rule, facet: str) -> bool:
    sort = facet.partition(":")[0]
    return sort in _ENOUGH and sum(known.startswith(f"{sort}:") for known in rule.agreed) >= _ENOUGH[sort]


def predictive_url(url: str, rules: Iterable[Rule]) -> str:
    """What the guessed and learned rules that are believed at a URL reduce it to, fetched or not."""
    unused = [rule for rule in rules if rule.origin in ("guessed", "learned") and not rule.off]
    while rule := next((rule for rule in unused if _is_believed_at(rule, url)), None):
        url = reduce(rule, url) or url
        unused.remove(rule)
    return url


def _is_believed_at(rule: Rule, url: str) -> bool:
    if rule.state != "active" or reduce(rule, url) in (None, url):
        return False
    scope = scope_of(rule, url, twin_links_to_it=False)
    linked = scope_of(rule, url, twin_links_to_it=True)
    return not is_barred(rule, scope) and not (pairs_missing(rule, scope) and pairs_missing(rule, linked))


def note_place(rule: Rule, url: str) -> None:
    """A language is judged by directory as soon as it is known to have several."""
    if mirrors.edition_of(rule) == "language" and len(rule.agreed) < _MOST_FACETS:
        rule.agreed.setdefault(scope_of(rule, url, twin_links_to_it=False).directory, 0)


def note_agreement(rule: Rule, scope: Scope, text: bytes, pair: tuple[str, str]) -> None:
    rule.support += _counts(rule, "", rule.support, text)
    for counter in (*scope.facets, scope.whole):
        if counter in rule.agreed or len(rule.agreed) < _MOST_FACETS:
            count = rule.agreed.get(counter, 0)
            rule.agreed[counter] = count + _counts(rule, counter, count, text)
    if len(rule.examples) < EXAMPLES and pair not in rule.examples:
        rule.examples.append(pair)
    _restate(rule)


def _counts(rule: Rule, counter: str, count: int, text: bytes) -> bool:
    """Until a counter is full, each text counts once: a hundred copies of one error page prove nothing."""
    if count >= pairs_needed(rule):
        return True
    mark = xxhash.xxh32_digest(counter.encode() + text)
    if mark in rule.texts:
        return False
    rule.texts.append(mark)
    return True


def note_counter_example(rule: Rule, scope: Scope, pair: tuple[str, str]) -> None:
    """Narrows a rule about parameters or tails."""
    rule.barred += [scope.whole, scope.path]
    _note_failure(rule, pair)


def note_exception(rule: Rule, scope: Scope, pair: tuple[str, str], number: int, *, weight: int) -> None:
    """Takes one URL out of a mirror. `weight` is added to its directory's count of differing pages."""
    if not mirrors.is_barred(rule, scope.directory):
        rule.barred.append(scope.path)
        rule.exceptions.append(number)
    if (differing := rule.differing.get(scope.directory, 0) + weight) > 0:
        rule.differing[scope.directory] = differing
    else:
        rule.differing.pop(scope.directory, None)
    _note_failure(rule, pair)


def _note_failure(rule: Rule, pair: tuple[str, str]) -> None:
    if len(rule.counter_examples) < EXAMPLES:
        rule.counter_examples.append(pair)
    _restate(rule)


def is_over(rule: Rule) -> bool:
    """Whether no evidence can bring a rule back."""
    if not rule.barred or len(rule.barred) > _MOST_FACETS:
        return bool(rule.barred)
    # A mirror that was refuted in data format 1 has no record of how often.
    return rule.kind in mirrors.KINDS and (not rule.exceptions or mirrors.is_hopeless(rule))


def _restate(rule: Rule) -> None:
    if _holds_somewhere(rule):
        rule.state = "active"
    else:
        rule.state = "ended" if rule.differing or (rule.barred and not rule.exceptions) else "testing"
    if rule.barred:
        claim = rule.description.partition(_EXCEPT)[0]
        rule.description = claim + _EXCEPT + _exceptions_in_words(rule) if rule.state == "active" else claim


def _holds_somewhere(rule: Rule) -> bool:
    if rule.kind in mirrors.KINDS:
        directories = (
            name for name, pairs in rule.agreed.items() if pairs and name.startswith(mirrors.DIRECTORY)
        )
        return any(is_trusted(rule, Scope((directory,), "")) for directory in directories)
    if not rule.barred:
        return rule.support >= pairs_needed(rule)
    needed = _pairs_once_narrowed(rule)
    proven = {name for name, count in rule.agreed.items() if name.startswith("all ") and count >= needed}
    return not is_over(rule) and not proven.issubset(rule.barred)


def _exceptions_in_words(rule: Rule) -> str:
    paths = [name.removeprefix("path:") for name in dict.fromkeys(rule.barred) if name.startswith("path:")]
    if rule.kind not in mirrors.KINDS:
        return f"on {_some_of(paths)} and on URLs of that kind"
    barred, root = mirrors.barred_directories(rule), path_of(rule.source)
    scopes = ((path, scope_of(rule, rule.host + path, twin_links_to_it=False)) for path in paths)
    pages = [path for path, scope in scopes if scope.directory not in barred]
    directories = [f"{root[:-1]}{name.removeprefix(mirrors.DIRECTORY)}/" for name in barred]
    places = [f"{word} {_some_of(names)}" for word, names in (("in", directories), ("on", pages)) if names]
    return " and ".join(places)


def _some_of(names: list[str]) -> str:
    rest = len(names) - _PLACES_NAMED
    return ", ".join(names[:_PLACES_NAMED]) + (f" and {rest} more" if rest > 0 else "")
