"""Read Markdown: CommonMark with tables, under the front matter that site generators use."""

import re

from markdown_it import MarkdownIt

from onefold.crawler.content.formats.converted import add_html
from onefold.crawler.content.formats.drafts import Draft

CONVERTER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=[\w-]+ *[:=])(.*?)\n\1[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+) *[:=](.*)", re.MULTILINE)


def read_markdown(text: str) -> Draft:
    text = text.replace("\r\n", "\n")
    draft = Draft()
    if front := _FRONT_MATTER.match(text):
        fields = {name.lower(): value.strip(" \t\"'") for name, value in _FIELD.findall(front[2])}
        draft.title = fields.pop("title", "")
        draft.language = fields.pop("lang", "") or fields.pop("language", "")
        draft.description = fields.pop("description", "")
        draft.dates = [fields.pop("date", "")]
        draft.labels = [*fields.values(), _FIELD.sub("", front[2])]
        text = text[front.end() :]
    add_html(draft, CONVERTER.render(text))
    return draft
