"""What a page says in passing: counters, time stamps, tokens and bylines, which change on one page."""

import re
from functools import cache

from onefold.dedup.text import vocabulary as words
from onefold.dedup.text.vocabulary import LETTER, YEAR, Phrases

_LONGEST_REMARK = 160
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_RANDOM = re.compile(
    r"\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?=[0-9a-f]{2,}?[a-f])(?=[a-f]*+\d)[0-9a-f]{12,}"
    r"|(?=\d*+(?:[a-z]++\d++){3})[0-9a-z]{16,})\b"
)
_COUNTED = re.compile(r"\d ([a-z]+)")
_SIGNED = re.compile(r"\b(?:by|von|par|por) \S+$")
_SOURCE = re.compile(r"\b(?:by|from|in|under|via|von|par|por) [^\W\d].*")
_USER = re.compile(r"(?<=\bby )[^\W\d]+\d+\b")
_CHECKSUM = re.compile(r"\b(?:sha-?\d*|md5|checksum|checkout|digest|fingerprint)")
_REVIEWS = re.compile(r"\d[\d.,]*(?= (?:customer )?(?:reviews|ratings)\b)")
_CLOCK = r"\d\d?[:h]\d\d(?::\d\d(?:\.\d+)?)?(?: ?[+-]\d\d:?\d\d)?"
_NOUGHT = re.compile(r"^(?:no|keine|aucun|sin) | yet\b")
_MACHINE_TIME = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d|\d:\d\d:\d\d")
_OF_A_YEAR = re.compile("©|copyright|updated")
_TO_THE_SECOND = re.compile(r"\b\d{4}\b.{0,12}\d:\d\d:(?!00|59)\d\d")


@cache
def _times() -> re.Pattern[str]:
    month, weekday, unit = (
        Phrases(" ".join(each)).pattern for each in (words.MONTHS, words.WEEKDAYS, words.DURATIONS)
    )
    day = r"\d\d?(?:st|nd|rd|th|er|\.)?"
    return re.compile(
        rf"\d{{1,4}}[-./]\d\d?[-./]\d{{1,4}}|{_CLOCK}"
        rf"|(?:{day} (?:de |of )?)?{month}(?:\.? {day}(?!\d))?|{weekday}"
        rf"|(?:\d+(?:[.,]\d+)?|\b(?:an?|one|two|three|einer?|einem|une?))"
        rf" ?(?:{unit}|[dwy]\b|小时|[秒分時天日月年])"
        r"|\b(?:19|20)\d\d\b|\b1\d{9}(?:\d{3})?\b"
    )


@cache
def _periods() -> re.Pattern[str]:
    """Lengths of time, such as "14 days". No page takes that long to make."""
    units = (word for word, unit in words.DURATIONS.items() if unit not in ("ms", "s", "am", "pm"))
    spelled = Phrases(" ".join(unit for unit in units if len(unit) > 1)).pattern
    return re.compile(rf"(?:(?<![\d:])\d{{1,3}}|\b(?:one|two|three)) ?{spelled}")


@cache
def _named_tokens() -> re.Pattern[str]:
    return re.compile(
        rf"{words.MACHINE.pattern}(?: is)?[ :=#]++(?!\d{{1,7}}(?![\w.]))"
        rf"(?=[\w.:+/-]{{0,40}}\d)[\w.:+/-]{{5,}}"
        rf"|{words.SERVER.pattern}[ :#]+[{LETTER}._-]{{0,40}}\d[\w.-]*"
        r"|\bmirror[ :#]+\d\d?\b(?! ?[a-z×])|^(?:server|host):? [a-z-]+\d+$"
    )


def without_remarks(clause: str) -> str:
    """A clause in lower case, less the figures that only tell when, how often or to whom it was served."""
    if not _CHECKSUM.search(clause):
        clause = _RANDOM.sub(" ", clause)
    clause = _named_tokens().sub(" ", clause)
    if len(clause) > _LONGEST_REMARK or has_price(clause):
        return clause
    clause = _REVIEWS.sub(" ", _USER.sub(" ", clause))
    if _is_stamp(clause):
        clause = _times().sub(" ", clause)
        if not _telling_words(_SIGNED.sub("", clause)):
            return _NUMBER.sub(" ", clause)
    return ", ".join(_NUMBER.sub(" ", each) if _is_counter(each) else each for each in clause.split(", "))


def is_remark(statement: str) -> bool:
    """Whether a statement in lower case is about its page and not about the page's subject."""
    return len(statement) <= _LONGEST_REMARK and bool(
        words.CREDIT.regex.search(statement)
        or words.MACHINE.regex.match(statement)
        or words.THIS_PAGE.regex.search(statement)
        or _is_stamp(statement)
        or _is_counter(statement)
    )


def is_count(statement: str) -> bool:
    """Such as "No comments yet", where a counter stands at nought."""
    return len(statement) <= _LONGEST_REMARK and _is_counter(_NOUGHT.sub("", statement))


def has_price(clause: str) -> bool:
    return bool(_prices().search(clause))


@cache
def _prices() -> re.Pattern[str]:
    signs = "|".join(re.escape(name) for name in words.CURRENCIES if not name.isascii() or name == "$")
    names = Phrases(" ".join(name for name in words.CURRENCIES if name.isalpha())).pattern
    return re.compile(rf"(?:{signs}|{names}) ?\d|\d ?(?:{signs}|{names})")


def is_dateline(clause: str) -> bool:
    """Whether it is a date, with at most a name or a place."""
    rest, dates = _times().subn(" ", clause)
    return bool(dates) and not _NUMBER.search(rest) and len(_telling_words(rest)) <= 2


def _telling_words(clause: str) -> list[str]:
    """Those that no remark would use."""
    for known in (words.STAMP, words.SURE_COUNTER, words.COUNTER, words.AGO, words.FILLER):
        clause = known.regex.sub(" ", clause)
    return _WORD.findall(clause)


def _is_stamp(clause: str) -> bool:
    """Such as "Published on 3 May", unlike "The law was published on 3 May"."""
    timeless = _times().sub(" ", clause)
    if timeless == clause:
        return False
    if _TO_THE_SECOND.search(clause) and len(_telling_words(timeless)) <= 2:
        return True
    if words.BYLINE.match(clause) and _is_signature(clause):
        return True
    if YEAR.sub(" ", clause) == timeless and not _OF_A_YEAR.search(clause):
        return False  # "Built in 1920"
    is_past = words.AGO.regex.search(clause)
    if _periods().search(clause) and not is_past and "mirror" not in clause:
        return False  # "Made to order in 2 weeks"
    if cue := words.STAMP.regex.search(timeless):
        stands_alone = not (_telling_words(timeless[: cue.start()]) or _says_more(timeless[cue.end() :]))
        return stands_alone or bool(words.THIS_PAGE.regex.search(clause))
    if is_past:
        is_recent = any(words.DURATIONS.get(word) in words.JUST_NOW for word in _WORD.findall(clause))
        return len(_telling_words(timeless)) <= (4 if is_recent else 1)
    if words.THIS_PAGE.regex.search(clause):
        return "mirror" in clause or not _telling_words(words.THIS_PAGE.regex.sub(" ", timeless))
    return bool(_MACHINE_TIME.search(clause)) and not _telling_words(timeless)


def _says_more(rest: str) -> bool:
    """Whether more than a name follows a stamp's word, as in "As of 3 May, the fee is waived"."""
    rest = _SOURCE.sub("", rest)
    verb = words.VERB.regex.search(rest)
    return len(_telling_words(rest)) > 3 or bool(verb and _telling_words(rest[verb.end() :]))


def _is_signature(clause: str) -> bool:
    """A name and a day, unlike "By 3 May, send the form" or "By car it takes 20 minutes"."""
    name = words.BYLINE.sub("", clause, count=1)
    has_day = YEAR.search(name) or words.AGO.regex.search(name) or words.MONTHS.keys() & _WORD.findall(name)
    return (
        bool(has_day and re.match(r":? [^\W\d]", name)) and len(_telling_words(_times().sub(" ", name))) <= 4
    )


def _is_counter(phrase: str) -> bool:
    """Such as "1,204 visitors", unlike "The hall seats 300 visitors" or "4 rooms with views"."""
    sure = words.SURE_COUNTER.regex.search(phrase)
    counter = sure or words.COUNTER.regex.search(phrase)
    if counter is None:
        return False
    if words.THIS_PAGE.regex.search(phrase):
        return len(_telling_words(phrase)) <= 3
    counted = _COUNTED.search(phrase, counter.end())
    if counted and _telling_words(counted[1]):
        return False  # "Views over 20 acres"
    return not _telling_words(phrase[: counter.end()]) and len(_telling_words(phrase)) <= (3 if sure else 0)
