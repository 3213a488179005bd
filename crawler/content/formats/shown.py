"""Rewrite an office file as its author shows it, for a converter that would show all.

Hidden sheets, rows, columns, slides and shapes go. The converter also knows too few number formats, so a
cell whose format is a time or a pattern of digits, such as a postcode's, is given as text. And it runs
the parts of an equation together, so TeX's marks are put between them.
"""

import io
import posixpath
import re
from fractions import Fraction
from html import escape
from xml.etree import ElementTree
from zipfile import ZipFile

_IS_HIDDEN = rb"""\shidden=["'](?:1|true)["']"""
_HIDDEN_SHEET = re.compile(rb"""<(?:\w+:)?sheet\s[^<>]*?state=["'](?:hidden|veryHidden)["'][^<>]*/>""")
_HIDDEN_ROW = re.compile(rb"<((?:\w+:)?row)(?=[^<>]*%s)[^<>]*(?<!/)>.*?</\1>" % _IS_HIDDEN, re.DOTALL)
_HIDDEN_COLUMN = re.compile(rb"<(?:\w+:)?col(?=[^<>]*%s)[^<>]*>" % _IS_HIDDEN)
_CELL = re.compile(rb"<((?:\w+:)?)c(\s[^<>]*)(?<!/)>(.*?)</\1c>", re.DOTALL)
_NUMBER = re.compile(rb"<(?:\w+:)?v>(\d{1,18}(?:\.\d+)?(?:E-\d+)?)<")
_ATTRIBUTE = re.compile(rb"""([\w]+)=["']([^"']*)""")
_HIDDEN_SLIDE = re.compile(rb"""<(?:\w+:)?sld\s[^<>]*\bshow=["'](?:0|false)["']""")
_SHAPES = re.compile(rb"(<(?:\w+:)?spTree\b[^<>]*>).*(</(?:\w+:)?spTree>)", re.DOTALL)
_HIDDEN_SHAPE = re.compile(
    rb"<((?:\w+:)?(?:sp|pic|graphicFrame))\b[^<>]*>\s*<[^<>]*>\s*<[^<>]*%s.*?</\1>" % _IS_HIDDEN, re.DOTALL
)
_DIGITS = re.compile(r"(?=.*[0#])[0# ()/+-]{2,}")
_LITERAL = re.compile(r'"[^"0#]*"|\\[^0#]')
_FRACTION = re.compile(r"# \?+/(\?+)")
_TIME = re.compile(r"(\[h+\]|hh?):mm(:ss)?( AM/PM)?", re.IGNORECASE)
_BUILT_IN = {"18": "h:mm AM/PM", "19": "h:mm:ss AM/PM", "20": "h:mm", "21": "h:mm:ss", "46": "[h]:mm:ss"}
_BUILT_IN |= {"12": "# ?/?", "13": "# ??/??"}
_EQUATION_PART = re.compile(rb"<(/?)m:(oMath|num|den|sup|sub|rad|deg|e)(?:\s[^<>]*)?(?<!/)>")
_TEX_MARKS = {  # for the start and the end of each part
    b"oMath": (b"$", b"$"),
    b"num": (b"\\frac{", b"}"),
    b"den": (b"{", b"}"),
    b"sup": (b"^{", b"}"),
    b"sub": (b"_{", b"}"),
    b"rad": (b"\\sqrt", b""),
    b"deg": (b"[", b"]"),
    b"e": (b"{", b"}"),
}

Parts = dict[str, bytes]


def as_shown(package: ZipFile) -> tuple[Parts, bytes]:
    """The parts that hold text, and a package of them."""
    parts = {name: package.read(name) for name in package.namelist() if name.endswith((".xml", ".rels"))}
    if "xl/workbook.xml" in parts:
        _show_workbook(parts)
    for name in [name for name in parts if name.startswith("ppt/slides/") and name.endswith(".xml")]:
        parts[name] = _HIDDEN_SHAPE.sub(b"", parts[name])
        if _HIDDEN_SLIDE.search(parts[name]):
            parts[name] = _SHAPES.sub(rb"\1\2", parts[name])
            parts.pop(_relations_of(name), None)  # with its notes and links
    parts = {name: _EQUATION_PART.sub(_with_tex, content) for name, content in parts.items()}
    file = io.BytesIO()
    with ZipFile(file, "w") as shown:
        for name, content in parts.items():
            shown.writestr(name, content)
    return parts, file.getvalue()


def _with_tex(tag: re.Match[bytes]) -> bytes:
    start, end = (b"<m:r><m:t>%b</m:t></m:r>" % mark for mark in _TEX_MARKS[tag[2]])
    return end + tag[0] if tag[1] else tag[0] + start


def _relations_of(name: str) -> str:
    folder, file = posixpath.split(name)
    return f"{folder}/_rels/{file}.rels"


def _show_workbook(parts: Parts) -> None:
    workbook = parts["xl/workbook.xml"]
    hidden = {_attributes(sheet).get("id") for sheet in _HIDDEN_SHEET.findall(workbook)}
    parts["xl/workbook.xml"] = _HIDDEN_SHEET.sub(b"", workbook)
    formats = _formats(parts["xl/styles.xml"]) if "xl/styles.xml" in parts else {}
    for relation in ElementTree.fromstring(parts[_relations_of("xl/workbook.xml")]):
        name = posixpath.normpath(posixpath.join("/xl", relation.get("Target", "")))[1:]
        if relation.get("Id") in hidden:
            parts.pop(name, None)
            parts.pop(_relations_of(name), None)
        elif relation.get("Type", "").endswith("/worksheet") and name in parts:
            parts[name] = _shown_sheet(parts[name], formats)


def _formats(styles: bytes) -> dict[str, str]:
    """The formats that the converter gets wrong, by the number of the style that has them."""
    root = ElementTree.fromstring(styles)
    codes = _BUILT_IN | {
        each.get("numFmtId"): each.get("formatCode", "") for each in root.iterfind(".//{*}numFmt")
    }
    formats = {}
    for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        code = re.sub(r";@$|\[\$-\w+\]", "", codes.get(style.get("numFmtId", ""), ""))
        code = code.rpartition(";")[2] if code.startswith("[<") else code  # as in a telephone number's
        plain = re.sub(r'[\\"]', "", code)
        if _DIGITS.fullmatch(_LITERAL.sub("", code)) or _TIME.fullmatch(plain) or _FRACTION.fullmatch(plain):
            formats[str(number)] = plain
    return formats


def _shown_sheet(sheet: bytes, formats: dict[str, str]) -> bytes:
    columns = map(_attributes, _HIDDEN_COLUMN.findall(sheet))
    hidden = [range(int(each["min"]), int(each["max"]) + 1) for each in columns]

    def shown(cell: re.Match[bytes]) -> bytes:
        stated = _attributes(cell[2])
        column = 0
        for letter in stated.get("r", "").rstrip("0123456789")[:3]:
            column = column * 26 + ord(letter) - ord("@")
        if any(column in each for each in hidden):
            return b""
        code, number = formats.get(stated.get("s", "")), _NUMBER.search(cell[3])
        if not (code and number) or stated.get("t", "n") != "n":
            return cell[0]
        text, prefix = escape(_formatted(float(number[1]), code)), cell[1].decode()
        place = f' r="{escape(stated["r"])}"' if "r" in stated else ""
        inner = f"<{prefix}is><{prefix}t>{text}</{prefix}t></{prefix}is>"
        return f'<{prefix}c{place} t="inlineStr">{inner}</{prefix}c>'.encode()

    sheet = _HIDDEN_ROW.sub(b"", sheet)
    return _CELL.sub(shown, sheet) if hidden or formats else sheet


def _formatted(value: float, code: str) -> str:
    if time := _TIME.fullmatch(code):
        minutes, seconds = divmod(round(value * 86_400), 60)
        hours, minutes = divmod(minutes, 60)
        hours = hours if code.startswith("[") else hours % 24
        half = (" AM", " PM")[hours % 24 // 12] if time[3] else ""
        clock = f"{(hours % 12 or 12) if half else hours:0{time[1].lower().count('h')}}:{minutes:02}"
        return f"{clock}:{seconds:02}{half}" if time[2] else clock + half
    if fraction := _FRACTION.fullmatch(code):
        whole, rest = divmod(Fraction(value).limit_denominator(10 ** len(fraction[1]) - 1), 1)
        return " ".join(str(part) for part in (whole, rest) if part) or "0"
    digits = list(str(round(value)))
    first = min(code.find(mark) for mark in "0#" if mark in code)
    shown = []
    for at in reversed(range(len(code))):
        if code[at] not in "0#":
            shown.append(code[at])
        elif at == first and digits:  # it takes all the digits that are left
            shown.append("".join(digits))
        else:
            shown.append(digits.pop() if digits else code[at].strip("#"))
    return "".join(reversed(shown)).removeprefix("()").strip()


def _attributes(tag: bytes) -> dict[str, str]:
    return {name.decode(): value.decode(errors="replace") for name, value in _ATTRIBUTE.findall(tag)}
