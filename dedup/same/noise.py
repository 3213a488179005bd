"""What is plainly noise on any site: a counter, a stamp, the time of the request and its session id.

These lists only excuse differences. What they do not know counts, until a site shows it to be noise.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from itertools import compress, count

MASK = "…"

_LONGEST_LINE = 120
_MOST_CLOCKS = 3  # Among a timetable's many times, one is always near the present.
_CLOCK_ERROR = 120  # seconds
_ZONE_STEP = 1800  # Time zones differ by multiples of half an hour.
_DAY = 86_400

_COUNT = r"\d[\d., ]{0,12}[km]?"
_COUNTER = (
    "(?:page ?)?views?|likes?|(?:seiten)?aufrufe|vues|visitas|vistas|görüntülenme|wyświetlenia"
    "|visualizzazioni|visualizações|weergaven|wyświetleń|просмотр(?:а|ов|ы)?|浏览|阅读|閲覧数"
    "|조회수|👁"
)
_DATE = (
    r"(?:\d{1,4}[-./]\d\d?[-./]\d{1,4}|\d{4}年\d\d?月\d\d?日|(?:[^\W\d]+day,? )?"
    r"(?:\d\d?(?:\.|st|nd|rd|th)? (?:de )?[^\W\d]+\.?(?: de)?|[^\W\d]+\.? \d\d?),? \d{4})"
)
_TIME = r"\d\d?:\d\d(?::\d\d)?(?: ?(?:[ap]m|utc|gmt|z|uhr|[+-]\d\d:?\d\d))?"
_STAMP = (
    r"(?:(?:this )?page (?:was )?)?(?:last )?(?:updated?|modified|edited|generated)"
    "|(?:zuletzt )?(?:aktualisiert|geändert)|(?:dernière )?mise? à jour|última actualización|actualizado"
    "|ultimo aggiornamento|atualizado|laatst bijgewerkt|обновлено|最終更新日?|最后更新"
)
_AGO = (
    r"\d\d? (?:second|minute|min|hour|day|week)s? ago|vor \d\d? (?:sekunde|minute|stunde|tage)n?"
    r"|(?:il y a|hace) \d\d? (?:seconde|segundo|minut[eo]|heure|hora|jour|día)s?"
    r"|\d\d? ?(?:秒|分钟?|小时|時間)前|\d\d? (?:секунд|минут|час)\w* назад"
)
_NOISE = re.compile(
    rf"{_COUNT} ?(?:{_COUNTER})|(?:{_COUNTER}) ?[:：]? ?\(?{_COUNT}\)?(?: ?次)?"
    rf"|(?:this page has been )?viewed {_COUNT} times|you are visitor (?:number |no\. |#)?{_COUNT}"
    rf"|(?:{_STAMP}) ?[:：]? ?(?:(?:on|at|am|le|el) )?"
    rf"(?:{_DATE}(?:(?:,? (?:at |um |à )?|t){_TIME})?|{_TIME}|{_AGO})(?: by \S+)?"
    r"|(?:page )?(?:generated|rendered) in [\d.,]+ ?(?:ms|s|seconds)"
    rf"|(?:posted )?(?:{_AGO})"
    r"|(?:session|request|trace)(?: id)?:? (?=[\d-]*[a-f])[\da-f-]{8,}"
)
_CLAUSE_BREAK = re.compile(" [·|•] ")
_CLOCK = re.compile(r"(?<![\d:])(\d\d?):(\d\d):(\d\d)(?:\.\d+)?(?![\d:])")
_DATES = re.compile(_DATE)
_SESSION = re.compile(r"[?&;](?:sid|[a-z_]*sess(?:ion)?_?(?:id)?)=([\w-]{8,})", re.IGNORECASE)
_IN_NO_DIGIT = bytes(byte for byte in range(0xD9) if not bytes([byte]).isdigit())  # Arabic digits begin there
_has_digit = re.compile(r"\d").search


def without_plain_noise(lines: list[str], url: str, time: float) -> list[str]:
    """Returns as many lines. One that was nothing but noise is left empty."""
    quiet = lines.copy()
    for session in filter(_has_digit, _SESSION.findall(url)):
        quiet = [line.replace(session, MASK) for line in quiet]
    with_figures = [
        at for at in _may_have_digits(quiet) if len(quiet[at]) <= _LONGEST_LINE and _has_digit(quiet[at])
    ]
    for at in with_figures:
        is_value = at and lines[at - 1].endswith(":") and _is_noise(f"{lines[at - 1]} {lines[at]}")
        quiet[at] = "" if is_value else _without_known_clauses(quiet[at])
    clocks = [at for at in with_figures if ":" in quiet[at] and _CLOCK.search(quiet[at])]
    for at in clocks if len(clocks) <= _MOST_CLOCKS else ():
        quiet[at] = _without_present(quiet[at], time)
    return quiet


def _may_have_digits(lines: list[str]) -> Iterator[int]:
    """Their numbers. For speed they are searched as one string, joined by a byte that UTF-8 never uses."""
    remains = b"\xff".join(map(str.encode, lines)).translate(None, _IN_NO_DIGIT)
    return compress(count(), remains.split(b"\xff"))


@lru_cache(8192)
def _without_known_clauses(line: str) -> str:
    clauses = _CLAUSE_BREAK.split(line)
    kept = [clause for clause in clauses if not _is_noise(clause)]
    return line if len(kept) == len(clauses) else " · ".join(kept)


def _is_noise(clause: str) -> bool:
    return _NOISE.fullmatch(clause.lower().removesuffix(".")) is not None


def _without_present(line: str, time: float) -> str:
    """Masks a clock that shows the time of the capture: in UTC, or in any zone if the date stands with it."""
    clock, date = _CLOCK.search(line), _DATES.search(line)
    assert clock is not None
    hours, minutes, seconds = map(int, clock.groups())
    ahead = hours * 3600 + minutes * 60 + seconds - time
    if date and not _is_about_today(date[0], time):
        return line
    # A time on the full minute may be an event's start, which in some zone is always near the present.
    step = _ZONE_STEP if date and seconds else _DAY
    if min(ahead % step, -ahead % step) > _CLOCK_ERROR:
        return line
    return _DATES.sub(MASK, _CLOCK.sub(MASK, line, 1), 1)


def _is_about_today(date: str, time: float) -> bool:
    numbers = set(map(int, re.findall(r"\d+", date)))
    days = (datetime.fromtimestamp(time + shift, UTC) for shift in (-_DAY / 2, _DAY / 2))
    return any(numbers in ({day.year, day.day}, {day.year, day.month, day.day}) for day in days)
