"""Prints the differences between two texts on a terminal."""

from onefold.cli.terminal import Part, Styled, Terminal
from onefold.search.reports.diff import Diff, DiffSpan, HunkKind

_CONTEXT_CHARACTERS = 60
_CHANGE_CHARACTERS = 400
_SPANS_SHOWN = 21
# Each side has brackets for a file, and a colour for a terminal.
_MARKS = {"A": ("[-{}-]", "31"), "B": ("{{+{}+}}", "32")}


def print_diff(out: Terminal, diff: Diff, most: int | None) -> bool:
    """Prints `most` changes in brief, or with None all in full. Returns whether any was left out or cut."""
    changes = [passage for passage in diff.passages if passage.kind == HunkKind.CHANGED]
    is_cut = diff.truncated or len(changes[:most]) < len(changes)
    for passage in changes[:most]:
        for name, spans in (("A", passage.a), ("B", passage.b)):
            shown = spans if most is None else _in_brief(spans)
            is_cut |= _marked_text(shown) != _marked_text(spans)
            if shown:
                parts = (_marked(span, name, colour=out.colour) for span in shown)
                out.paragraph(*parts, indent=f"  {name}  ", hanging=" " * 5)
        out.line()
    return is_cut


def has_changes(diff: Diff) -> bool:
    return any(passage.kind == HunkKind.CHANGED for passage in diff.passages)


def _marked_text(spans: list[DiffSpan]) -> list[str]:
    return [span.text for span in spans if span.changed]


def _in_brief(spans: list[DiffSpan]) -> list[DiffSpan]:
    brief = [
        DiffSpan(
            _shortened(span.text, _CHANGE_CHARACTERS // 2 if span.changed else _CONTEXT_CHARACTERS),
            span.changed,
        )
        for span in spans[:_SPANS_SHOWN]
    ]
    return [*brief, DiffSpan("...")] if len(spans) > _SPANS_SHOWN else brief


def _marked(span: DiffSpan, side: str, *, colour: bool) -> Part:
    if not span.changed:
        return span.text
    (brackets, code), words = _MARKS[side], span.text.rstrip()
    return Styled((words if colour else brackets.format(words)) + span.text[len(words) :], code)


def _shortened(text: str, ends: int) -> str:
    if len(text) <= 2 * ends + 20:
        return text
    return f"{text[:ends].rsplit(' ', 1)[0]} ... {text[-ends:].split(' ', 1)[-1]}"
