"""Whether a URL is spelt like an action that changes a site or ends a session."""

import re

from onefold.dedup.urls.keys import path_of

_SIGN_OUT = r"(?:log|sign)[-_]?(?:out|off)|abmelden|d[eé]connexion|cerrar[-_]sesion|uitloggen"
_DELETE = r"delete|remove|destroy|trash|unsubscribe|l[oö]e?schen|supprimer|eliminar"
_BASKET = r"(?:shopping[-_]?)?(?:cart|basket)|bag|wishlist|warenkorb|panier|carrito"
_TO_BASKET = (
    rf"(?:add|remove)[-_]?(?:to|from|2)?[-_]?(?:{_BASKET})|(?:{_BASKET})[-_]?(?:add|remove)|remove[-_]item"
)
_SCRIPT = r"\.(?:php|aspx?|ashx|jsp|do|action|cfm|cgi|pl)"
_ID = r"(?:\d+|[0-9a-f-]{16,})"
_END = r"/?(?:[?;]|$)"

_ACTION = re.compile(
    "|".join(
        (
            rf"/(?:\w+[-_:])?(?:{_SIGN_OUT}|{_TO_BASKET}){_SCRIPT}",
            rf"/(?:{_DELETE})(?:{_SCRIPT})?/?\?.*=",
            rf"/{_ID}/(?:{_DELETE}){_END}|/(?:{_DELETE}|{_TO_BASKET})/{_ID}{_END}",
            rf"/(?:{_BASKET})/(?:add|remove|clear|empty|change|update)(?:/{_ID}|/?\?)",
            rf"[?&;](?:a|act|action|cmd|do|mode|op|route|task)=(?:\w+[./])*(?:{_SIGN_OUT}|{_DELETE}|{_TO_BASKET})(?:&|$)",
            rf"[?&;](?:{_SIGN_OUT}|{_TO_BASKET})(?:[=&]|$)|[?&;](?:{_DELETE})=\d",
        )
    ),
    re.IGNORECASE,
)
_BARE_NAME = re.compile(
    rf"(?:/(?:(?:user|customer|member)[-_]?)?|special:user)(?:{_SIGN_OUT}){_END}", re.IGNORECASE
)
_ABOUT_IT = re.compile(
    r"/(?:docs?|documentation|help|manual|guides?|reference|blog|tags?|faq|support)/", re.I
)
_HINT = re.compile(rf"{_SIGN_OUT}|{_DELETE}|{_BASKET}", re.IGNORECASE)


def is_action(url: str) -> bool:
    """A page about such an action, as in /docs/logout or /sql-delete.html, is none."""
    path = path_of(url)
    if not _HINT.search(path):
        return False
    return bool(_ACTION.search(path) or (_BARE_NAME.search(path) and not _ABOUT_IT.search(path)))
