"""Read where a script sends the browser, as far as it says so in plain strings. Nothing is run."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|`[^`$\\]*+`"""
_TERM = re.compile(rf"{_STRING}|[\w$.]++(?:\[[\w$.]++\][\w$.]*+)?")
_SUM = rf"(?:{_TERM.pattern})(?:\s*+\+\s*+(?:{_TERM.pattern}))*+"
_CHOICE = rf"[^?;\n]{{1,200}}+\?\s*+({_SUM})\s*+:\s*+({_SUM})"
_VALUE = re.compile(rf"\s*+(?:({_SUM})(?=[ \t]*+(?:[;,)}}\r\n/'\"]|$))|{_CHOICE})")
_NAVIGATIONS = (
    re.compile(r"location(?:(?:\.href|\.pathname)?\s*+=(?!=)|\.(?:replace|assign)\s*+\()"),
    re.compile(r"window\.open\s*+\("),
)
_OTHER_LOCATION = re.compile(
    r"(?:[\w$]|\b(?:var|let|const)\s+|(?<!window)(?<!document)(?<!top)(?<!self)(?<!parent)\.)\Z"
)
_VERBS = "go|open|nav|load|show|pop|jump|redirect|link|visit"
_HELPER = re.compile(rf"(?i:{_VERBS})[\w$]{{0,20}}+\(\s*+({_STRING})\s*+[,)]")
_CONSTANT = re.compile(rf"(?<![\w$.])([\w$]++)\s*+=\s*+({_STRING})(?!\s*+\+)")
_THIS_SITE = re.compile(r"(?:window\.|document\.)?location\.(?:origin|search|hash)")
_CHOSEN_VALUE = re.compile(r".*\.value")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")
_CONDITION = re.compile(r"\b(?:if|switch|catch|onclick|click|submit|then)\b|\?|&&|\|\|")
_FUNCTION = re.compile(r"\bfunction\b|=>")
_AT_START = re.compile(r"setTimeout|onload|ready|DOMContentLoaded|addEventListener\(\s*.load|\}\s*\)\s*\(\)")
_QUOTED = re.compile(_STRING)
_PAGE_FILE = r"[\w%./-]+\.(?:s?html?|php|aspx?|jsp|cfm|pdf|docx|xlsx|pptx)(?:[?#]\S*+)?"
_ADDRESS = re.compile(rf"(?:https?://|\.{{0,2}}/|\?\w|#[/!])\S*+|{_PAGE_FILE}", re.IGNORECASE)
_CONTEXT_CHARACTERS = 120


class Jump(NamedTuple):
    href: str
    context: str  # the code that leads up to it


def is_address(text: str) -> bool:
    """Whether a string that could be anything is plainly a URL."""
    return _ADDRESS.fullmatch(text) is not None


def jumps_in(code: str, chosen: str | None = None) -> Iterator[Jump]:
    """`chosen` is the value of the menu that the code belongs to."""
    if "location" not in code and "window.open" not in code:  # This spares most scripts the search.
        return
    constants: dict[str, str] | None = None
    for navigation in _NAVIGATIONS:
        for found in navigation.finditer(code):
            context = code[max(found.start() - _CONTEXT_CHARACTERS, 0) : found.start()]
            value = _VALUE.match(code, found.end())
            if value is None or _OTHER_LOCATION.search(context[-12:]):
                continue
            for expression in filter(None, value.groups()):
                if constants is None and not _QUOTED.fullmatch(expression):
                    constants = dict(_CONSTANT.findall(code))
                if href := _evaluate(expression, constants or {}, chosen):
                    yield Jump(href, context)


@lru_cache(maxsize=256)
def handler_targets(code: str) -> tuple[str, ...]:
    """An attribute such as onclick may also hand the address to a function of the site's own."""
    passed = (_unquoted(string) for string in _HELPER.findall(code))
    return tuple(jump.href for jump in jumps_in(code)) or tuple(filter(is_address, passed))


def always_runs(code: str) -> bool:
    """Whether all of a script runs when the page loads, whoever the visitor is."""
    bare = _QUOTED.sub("", code)
    return not _CONDITION.search(bare) and (not _FUNCTION.search(bare) or bool(_AT_START.search(code)))


def _evaluate(expression: str, constants: dict[str, str], chosen: str | None) -> str | None:
    parts = []
    for term in _TERM.findall(expression):
        term = constants.get(term, term)
        if term[0] in "'\"`":
            parts.append(_unquoted(term))
        elif chosen is not None and _CHOSEN_VALUE.fullmatch(term):
            parts.append(chosen)
        elif not _THIS_SITE.fullmatch(term):
            return None
    return "".join(parts)


def _unquoted(string: str) -> str:
    text = _ESCAPE.sub(lambda found: found[3] or chr(int(found[1] or found[2], 16)), string[1:-1])
    return text.encode(errors="ignore").decode()  # an escape may name half a character
