"""Answers that end one way for a crawler and another in a browser, which runs their scripts."""

import re

from onefold.crawler.content.codings import CodingError, TooLargeError, decode_content
from onefold.crawler.messages import Reading, Response
from onefold.crawler.record.soft404 import MENTIONS_ERROR

_SHELL_BYTES = 1 << 17  # A larger answer has a text of its own.
_SHELL_WORDS = 20  # This is enough for a title and "Loading".
_MARKUP = re.compile(
    r"<(script|style|noscript|template)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)|<[^>]*>?",
    re.IGNORECASE | re.DOTALL,
)


def is_scripted(response: Response, reading: Reading) -> bool:
    """Whether a browser may get a page where we got none: from an empty shell, even as a 404, or by a script
    that sets a cookie and redirects.
    """
    if response.status == 404 and "html" in reading.media_type:
        markup = _markup_of(response)
        if "<script" not in markup.lower():
            return False
        text = _MARKUP.sub(" ", markup)
        return len(text.split()) <= _SHELL_WORDS and not MENTIONS_ERROR.search(text)
    if reading.is_shell:
        return True
    return response.status == 200 and bool(reading.redirect) and "document.cookie" in _markup_of(response)


def _markup_of(response: Response) -> str:
    try:
        content = decode_content(response.body, response.headers, _SHELL_BYTES)
    except (CodingError, TooLargeError):
        return ""
    return content.decode(errors="replace") if len(content) <= _SHELL_BYTES else ""
