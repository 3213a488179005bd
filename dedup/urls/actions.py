"""Recognises a URL that is spelt like an action which changes a site or ends a session."""

import re
from urllib.parse import unquote

from onefold.dedup.urls.keys import path_of

# The words for a command, as a link's text has them. In a URL, their spaces are hyphens, underscores or gone.
SIGN_OUT = (
    r"(?:log|sign) ?(?:out|off)|abmelden|ausloggen|(?:se |me )?d[eé]conne(?:xion|cter)"
    r"|cerrar (?:la )?sesi[oó]n"
    r"|salir|desconectar(?:se)?|sair|(?:terminar|encerrar) sessão|esci|disconnetti(?:ti)?|uitloggen|afmelden"
    r"|logga? ut|log ud|kirjaudu ulos|wyloguj(?: się)?|odhlásit(?: se)?|kijelentkezés|çıkış(?: yap)?"
    r"|выйти|выход|вийти|退出(?:登录)?|注销|登出|ログアウト|サインアウト|로그아웃"
)
DELETE = (
    r"delete|remove|trash|destroy|erase|unsubscribe|l[oö]e?schen|entfernen|verwijder(?:en)?|supprimer|effacer"
    r"|retirer|eliminar?|borrar|quitar|excluir|apagar|remover|rimuovi|cancella|ta bort|radera|slett?|poista"
    r"|usuń|smazat|удалить|видалити|删除|刪除|削除(?:する)?|삭제"
)
_READING_MATTER = "docs?|documentation|help|man|support|kb|faqs?|manuals?|guides?|reference|tutorials?|learn"

_SIGN_OUT, _DELETE = (re.sub(r" \??", "[-_]?", words) for words in (SIGN_OUT, DELETE))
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
IN_READING_MATTER = re.compile(rf"/(?:{_READING_MATTER}|wiki|blog|tags?)/", re.IGNORECASE)
_LOOK_UP = re.compile(
    rf"/(?:{_READING_MATTER})(?:\.\w+)?\?(?:cmd|command|topic|page|name|q)=[a-z_-]+$", re.IGNORECASE
)
# This quick test is many times faster than a pattern that ignores case.
_HINT = re.compile(rf"{_SIGN_OUT}|{_DELETE}|{_BASKET}")


def is_action(url: str) -> bool:
    """Whether a URL is an action. A page about one, such as /docs/logout or /sql-delete.html, is not."""
    path = unquote(path_of(url))
    if (path.isascii() and not _HINT.search(path.lower())) or is_look_up(path):
        return False
    is_about_it = IN_READING_MATTER.search(path) and "special:" not in path.lower()
    return bool(_ACTION.search(path) or (_BARE_NAME.search(path) and not is_about_it))


def is_look_up(url: str) -> bool:
    """Whether a URL only asks a manual about one word, as /help?cmd=delete does."""
    return _LOOK_UP.search(url) is not None
