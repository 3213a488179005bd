"""Put TeX in place of each formula. A page may hold one thrice: as TeX, as MathML and as a drawing."""

import re
from functools import cache
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

_ANY_FORMULA = 'script[type^="math/tex"], math, [data-latex], .katex-html'
_TEX = "annotation[encoding*=tex i]"
_LEAVES = "mi,mn,mo,mtext,ms"
_LETTERS = re.compile(r"[^\W\d_]+")
_WRAPPERS = 3
_FIGURE = re.compile(r"[-−–+]?[0-9]+")
_RAISED = str.maketrans("0123456789-−–+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻⁺")


def _write_exponents(tree: LexborHTMLParser) -> None:
    """A raised figure would join the number before it: 10³ is not 103, whether a power or a footnote."""
    for raised in tree.tags("sup"):
        before = (raised.prev and raised.prev.text_content) or ""
        if before[-1:].isdigit() and _FIGURE.fullmatch(raised.text()):
            for node in list(raised.traverse(include_text=True)):
                if node.text_content:
                    node.replace_with(node.text_content.translate(_RAISED))
            raised.unwrap()


def write_formulas(tree: LexborHTMLParser) -> None:
    _write_exponents(tree)
    if tree.css_first(_ANY_FORMULA) is None:  # Each selector is a walk over the whole tree.
        return
    for script in tree.css('script[type^="math/tex"]'):
        while (drawing := script.prev) is not None and "MathJax" in _classes(drawing):
            drawing.decompose(recursive=False)
        is_display = "display" in (script.attributes.get("type") or "")
        _replace(script, script.text(), "", tree, is_display=is_display)
    for math in tree.css("math"):
        symbols = " ".join(leaf.text() for leaf in math.css(_LEAVES)) or math.text(separator=" ")
        tex = _stated_tex(math) or _converted(math) or symbols
        _replace(_wrapper_of(math), tex, symbols, tree, is_display=math.attributes.get("display") == "block")
    for drawing in tree.css("mjx-container > [data-latex]"):  # MathJax 4 adds no MathML
        is_display = drawing.attributes.get("display") == "true"
        _replace(drawing, drawing.attributes["data-latex"] or "", "", tree, is_display=is_display)
    for drawing in tree.css(".katex-html"):  # with no MathML beside it
        _replace(drawing, drawing.text(separator=" "), "", tree, is_display=False)


def _stated_tex(math: LexborNode) -> str:
    annotation = math.css_first(_TEX)
    return annotation.text().strip() if annotation is not None else math.attributes.get("alttext") or ""


def _converted(math: LexborNode) -> str:
    try:
        return str(_converter().convert((math.html or "").replace("&nbsp;", " ")))
    except MemoryError:
        raise
    except Exception:  # it refuses MathML that a browser forgives, with errors of many classes
        return ""


@cache
def _converter() -> Any:
    from mathml_to_latex.converter import MathMLToLaTeX

    return MathMLToLaTeX()


def _wrapper_of(node: LexborNode) -> LexborNode:
    """The outermost inline element that holds nothing but the formula and drawings of it."""
    for _ in range(_WRAPPERS):
        parent = node.parent
        if parent is None or not (parent.tag == "span" or "-" in (parent.tag or "")):
            break
        children = parent.iter(include_text=True, skip_empty=True)
        if not all(child.mem_id == node.mem_id or _is_drawing(child) for child in children):
            break
        node = parent
    return node


def _is_drawing(node: LexborNode) -> bool:
    return node.is_element_node and (node.tag == "img" or node.attributes.get("aria-hidden") == "true")


def _classes(node: LexborNode) -> str:
    return (node.attributes.get("class") or "") if node.is_element_node else ""


def _replace(node: LexborNode, tex: str, symbols: str, tree: LexborHTMLParser, *, is_display: bool) -> None:
    if tex := " ".join(tex.replace("\u200b", "").split()):
        node.insert_before(f" $${tex}$$ " if is_display else f"${tex}$")
    # TeX spells α as \alpha. Like a ruby annotation, what the reader sees stays searchable outside the line.
    if unspelt := [word for word in _LETTERS.findall(symbols) if word not in tex]:
        note = tree.create_node("rt")
        note.insert_child(" ".join(dict.fromkeys(unspelt)))
        node.insert_before(note, move=True)
    node.decompose(recursive=False)
