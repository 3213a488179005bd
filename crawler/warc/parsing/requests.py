"""Tells whether an archived request was a GET, and whether it carried credentials."""

import re

_SECRET_HEADER_NAME = re.compile(r"auth(?!ority)|token|api.?key|secret|session|passw", re.IGNORECASE)
# A browser sends these to everybody. Any other cookie may be a session's.
_ANONYMOUS_COOKIE = re.compile(
    r"""_ga(?:_\w+)? | _gid | _gat\w* | _gcl_\w+ | __utm[a-z] | _fbp | _pk_[\w.]+ | _hj\w+
      | __cf_bm | _cfuvid | cf_clearance | awsalb(?:cors)? | optanon\w+ | [\w-]*consent[\w-]*
      | lang(?:uage)? | locale | theme""",
    re.IGNORECASE | re.VERBOSE,
)


def is_get(request: bytes) -> bool:
    """The answer to a POST or a HEAD is not the page at its URL."""
    return request.startswith(b"GET ")


def carries_credentials(request: bytes) -> bool:
    """`request` is the HTTP message, as a request record holds it."""
    head = re.split(rb"\r?\n\r?\n", request, maxsplit=1)[0].decode("latin-1")
    for line in re.sub(r"\r?\n[ \t]+", " ", head).split("\n")[1:]:
        name, _, value = (part.strip() for part in line.partition(":"))
        if name.lower() == "cookie":
            names = (cookie.partition("=")[0].strip() for cookie in value.split(";"))
            if not all(map(_ANONYMOUS_COOKIE.fullmatch, filter(None, names))):
                return True
        elif value and _SECRET_HEADER_NAME.search(name) and not name.lower().startswith("proxy-"):
            return True
    return False
