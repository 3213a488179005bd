import pytest

from tests.crawler.content.pages import document_of
from tests.site import prose

ENGLISH = "The kettle is made of copper, and it should be dried with a cloth when you have used it. " * 3
GERMAN = "Der Kessel ist aus Kupfer und sollte nach dem Gebrauch mit einem Tuch getrocknet werden. " * 3


@pytest.mark.parametrize(
    ("declared", "text", "language"),
    [
        ("", ENGLISH, "en"),
        ("", GERMAN, "de"),
        ("", "Czajnik jest wykonany z miedzi i po użyciu należy go wytrzeć do sucha.", "pl"),
        ("", "Ketel ini terbuat dari tembaga dan harus dikeringkan dengan kain yang bersih.", "id"),
        ("", "このやかんは銅でできています。使った後は布で拭いてください。", "ja"),
        ("", prose("no language"), ""),
        ("en_GB", ENGLISH, "en-gb"),
        ("de-AT", GERMAN, "de-at"),
        ("da", ENGLISH, "en"),
        ("en", GERMAN, "de"),
        ("da", "The kettle", "da"),
    ],
    ids=lambda value: value[:12],
)
def test_the_language_is_that_of_the_text(declared, text, language):
    assert document_of(f"<html lang='{declared}'><p>{text}</p>").language == language
