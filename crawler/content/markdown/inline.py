"""The text of one block as Markdown: links, images, code and emphasis, and all else escaped."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

PERMALINK_MARKS = "¶#§🔗⚓∞\ufe0e\u200b\uf0c1"

_SYNTAX = re.compile(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|!$")
# TeX between the delimiters that MathJax knows. By Pandoc's rule for dollar signs, "$5 or $6" is none.
_FORMULA = re.compile(
    r"(\$\$[^$`]{1,2000}\$\$|(?<![\\$])\$(?!\s)[^$`]{1,500}(?<![\s\\])\$(?!\w)"
    r"|\\begin\{[a-z*]+\}[^$`]{1,2000}?\\end\{[a-z*]+\}"
    r"|\\\((?=[^)]{0,80}\w)[^$`]{1,500}?\\\)(?<=[\w{}()|' ]\\\))|\\\[(?=[^\]]{0,80}[{^=])[^$`]{1,2000}?\\\])"
)
_OPENS_A_BLOCK = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=>|#+(?: |$)|[+-](?: |$)|[-=|: ]+$))(?=[!-~])")
_ENDS_A_URL = re.compile(r"[\s()<>\\|]")
_SPACES = re.compile(r"\s+")
_BACKTICKS = re.compile(r"`+")


class Style(NamedTuple):
    link: str = ""
    emphasis: str = ""  # its delimiter
    code: bool = False
    tag: str = ""  # of an element that changes what the text says, and has no Markdown


class StyledText(NamedTuple):
    text: str
    style: Style
    image: str = ""  # if this is set, the text describes it


def plain(text: str) -> str:
    return markdown_of([StyledText(text, Style())])


def markdown_of(runs: Iterable[StyledText]) -> str:
    parts = []
    after_link = False
    for link, group in groupby(runs, lambda run: run.style.link):
        before, text, after = _trimmed(_emphasised(group))
        if not link or not text:
            parts.append(before + text + after)
        elif text.strip(PERMALINK_MARKS) or "#" not in link:
            gap = " " if after_link else before  # links side by side are set apart by their style
            parts.append(f"{gap}[{text}]({_destination(link)}){after}")
        after_link = bool(link)
    return _OPENS_A_BLOCK.sub(r"\1\\", _SPACES.sub(" ", "".join(parts)).strip())


def fence_for(code: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in _BACKTICKS.findall(code))])


def _emphasised(runs: Iterable[StyledText]) -> str:
    """Emphasis is given up where CommonMark would show its delimiters as text."""
    groups = [(mark, list(group)) for mark, group in groupby(runs, lambda run: run.style.emphasis)]
    parts: list[str] = []
    unmarked: list[StyledText] = []
    for at, (mark, group) in enumerate(groups):
        before, text, after = _trimmed(_literal(group)) if mark else ("", "", "")
        previous = groups[at - 1][1][-1].text[-1:] if at else ""
        following = groups[at + 1][1][0].text[:1] if at + 1 < len(groups) else ""
        opens = before or not previous.strip() or (previous in "(\"'“" and unmarked and text[:1].isalnum())
        closes = after or not following.strip() or (following in ".,;:?)\"'”" and text[-1:].isalnum())
        if text and opens and closes:
            parts += (_literal(unmarked), f"{before}{mark}{text}{mark}{after}")
            unmarked = []
        else:
            unmarked += group
    return "".join([*parts, _literal(unmarked)])


def _literal(runs: list[StyledText]) -> str:
    parts = []
    for (image, code, tag), group in groupby(runs, lambda run: (run.image, run.style.code, run.style.tag)):
        text = "".join(run.text for run in group)
        if image:
            parts.append(f"![{_escaped(text).strip()}]({_destination(image)})")
        else:
            shown = _code_span(text) if code and text.strip() else _escaped(text)
            before, inner, after = _trimmed(shown)
            parts.append(f"{before}<{tag}>{inner}</{tag}>{after}" if tag and inner else shown)
    return "".join(parts)


def _code_span(text: str) -> str:
    before, code, after = _trimmed(text)
    fence = fence_for(code, 1)
    padding = " " if "`" in code else ""
    return f"{before}{fence}{padding}{code}{padding}{fence}{after}"


def _escaped(text: str) -> str:
    parts = _FORMULA.split(text)
    parts[::2] = [_SYNTAX.sub(r"\\\g<0>", part) for part in parts[::2]]
    parts[1::2] = map(_formula, parts[1::2])
    return "".join(parts)


def _formula(tex: str) -> str:
    """Between dollar signs. It makes no tag and no link in a reader that knows no formulas."""
    if tex.startswith((r"\(", r"\[")):
        mark = "$" if tex[1] == "(" else "$$"
        tex = f"{mark}{tex[2:-2].strip()}{mark}"
    elif tex.startswith("\\"):
        tex = f"$${tex}$$"
    return tex.replace("<", r"\lt ").replace("](", "] (").replace("]:", "] :")


def _destination(url: str) -> str:
    return _ENDS_A_URL.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), url)


def _trimmed(text: str) -> tuple[str, str, str]:
    """The text between the spaces at its ends, which must stay outside any delimiter."""
    return " " * text[:1].isspace(), text.strip(), " " * text[-1:].isspace()
