"""Tell a page that only asks for a password from one that has a sign-in box beside its text."""

import re

from selectolax.lexbor import LexborNode

from onefold.crawler.content.maintext.outline import touches
from onefold.crawler.content.maintext.selection import MainText

_SAYS_SO = re.compile(
    r"\b(?:(?:log|sign)[ -]?(?:in|on)|authenticat\w+|protected|restricted|password required|welcome back"
    r"|anmeld\w+|einloggen|connexion|connecter|connectez|identifi\w+|iniciar sesión|acceso|acceder|entrar"
    r"|accedi|inloggen|aanmelden|logga in|logg inn|log ind|zaloguj|logowanie|přihlá\w+|giriş|вход|войти)\b"
    r"|登录|登入|ログイン|로그인",
    re.IGNORECASE,
)
_NOTICE_CHARACTERS = 600  # A page that calls itself a sign-in page may say so much beside its forms.
_BARE_CHARACTERS = 60  # Any other page may say only so much.
_MOST_FIELDS = 8
_FIRST_STEP_BLOCKS = 10
_FIRST_STEP_CHARACTERS = 250


def is_sign_in(main: MainText) -> bool:
    page, document = main.page, main.document
    if not page.passwords:
        return len(document.blocks) < _FIRST_STEP_BLOCKS and _asks_for_name_first(main)
    says_so = _SAYS_SO.search(f"{document.title} {document.heading}") is not None
    fields = [node for at, node in page.passwords[:_MOST_FIELDS] if says_so or touches(main.kept, at)]
    forms = list(map(_form_of, fields))
    if not any(map(_asks_for_known_password, forms)):
        return False
    in_forms = " ".join(" ".join({form.mem_id: form.text() for form in forms}.values()).split())
    linked = {hyperlink.text for hyperlink in page.hyperlinks}
    said = [
        block
        for block in document.blocks[:_NOTICE_CHARACTERS]
        if not (block == document.heading or block in linked or block in in_forms)
    ]
    if says_so:
        return sum(map(len, said)) < _NOTICE_CHARACTERS
    # Under a heading of its own, even one line is content.
    return not said or (not document.heading and sum(map(len, said)) < _BARE_CHARACTERS)


def _asks_for_name_first(main: MainText) -> bool:
    """Whether it is the first step of a sign-in, with a field that is marked as taking a user's name."""
    document, headings = main.document, main.page.headings
    if len(document.text) > _FIRST_STEP_CHARACTERS or not _SAYS_SO.search(
        f"{document.title} {document.heading}"
    ):
        return False
    node = headings[0].node if headings else None
    while node is not None and node.tag != "body":
        node = node.parent
    return node is not None and node.css_first("form input[autocomplete~=username]") is not None


def _form_of(field: LexborNode) -> LexborNode:
    node = field.parent
    while node is not None and node.tag != "form":
        node = node.parent
    # Some frameworks wrap the whole page in one form, and a script needs none.
    if node is None or node.css_matches("main,nav") or len("".join(node.text().split())) > _NOTICE_CHARACTERS:
        return field.parent or field
    return node


def _asks_for_known_password(form: LexborNode) -> bool:
    """A form to register, or to change a password, asks twice or says that the password is new."""
    fields = form.css("input[type=password i]")
    return len(fields) == 1 and fields[0].attributes.get("autocomplete") != "new-password"
