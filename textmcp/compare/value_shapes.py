"""This module classifies the values that differ from run to run, and gives the narrowest
pattern for each.
"""

import re
from collections.abc import Sequence
from enum import StrEnum


class Shape(StrEnum):
    """A `Shape` is a kind of value that varies between runs, such as "a date", as reports word
    it.
    """

    DATE = "a date"
    TIME = "a time"
    DURATION = "a duration"
    NUMBER = "a number"
    SPINNER = "a spinner"
    UUID = "a UUID"
    ID = "an id"
    TEMPORARY_PATH = "a temporary path"
    WORDS = "words"  # They may say that all is well or that it is not, so no mask is learned.


MONTHS = "January February March April May June July August September October November December"
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS, _WEEKDAYS = MONTHS.split(), WEEKDAYS.split()
_SHORT_MONTHS = [name[:3] for name in _MONTHS]
_SHORT_WEEKDAYS = [name[:3] for name in _WEEKDAYS]
_NAME_LISTS = (_SHORT_MONTHS, _MONTHS, _SHORT_WEEKDAYS, _WEEKDAYS)

_MONTH = rf"(?:{'|'.join(_MONTHS + _SHORT_MONTHS)})\b"
_WEEKDAY = rf"(?:{'|'.join(_WEEKDAYS + _SHORT_WEEKDAYS)})\b"
TIME = (
    r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b)?(?:Z|[+-]\d\d:?\d\d| [A-Z]{1,3}T\b| UTC)?"
)
_ON_WEEKDAY = rf"(?:{_WEEKDAY},? +)?"
_AND_TIME = rf"(?:(?:,? +|T){TIME})?"
_YEAR = r"(?:,? \d{4}\b)?"
DATES = (
    rf"{_ON_WEEKDAY}\b\d{{4}}[-/.]\d\d[-/.]\d\d{_AND_TIME}",
    rf"{_ON_WEEKDAY}\b\d\d?[-/.](?:\d\d?|{_MONTH})[-/.]\d\d(?:\d\d)?\b{_AND_TIME}",
    rf"{_ON_WEEKDAY}\b{_MONTH} +\d\d?(?:st|nd|rd|th)?\b{_YEAR}{_AND_TIME}{_YEAR}",
    rf"{_ON_WEEKDAY}\b\d\d? {_MONTH}{_YEAR}{_AND_TIME}",
)
UUID = r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
# These kinds are known from a single value, and are tried in this order.
SHAPES = (*((Shape.DATE, each) for each in DATES), (Shape.TIME, rf"\b{TIME}"), (Shape.UUID, UUID))

_TIME_SPAN = (
    r"(?:(?:\d+(?:\.\d+)? ?|an? )(?:[smhdwy]|(?:sec|min|hr|hour|day|week|mo|year|yr)[a-z]*)\b ?)+"
)
# This matches all that depends on the clock, even without a date's shape.
CLOCK_DEPENDENT = re.compile(
    "|".join([*DATES, TIME, _MONTH, _WEEKDAY])
    + rf"|\b(?:{_TIME_SPAN}ago|in {_TIME_SPAN}|(?:just )?now|[Tt]oday|[Yy]esterday|[Tt]omorrow)\b"
    + r"|\b[12]\d{9}(?:\d{3}|\.\d+)?\b"  # This is a Unix time.
)

NUMBER = r"\d+(?:[.,]\d+)*"
DURATION = r"\d+(?:\.\d+)? ?([nµm]?s|min|h)\b"
SPINNERS = (r"[⠀-⣿]", r"[|/\\-]", r"[◐-◓]", r"[◰-◷]", r"[▁-▟]", r"[←-↙]")
SHORTEST_ID = 4
SHORTEST_ID_OF_LETTERS = 6
_DATE_PART = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|\d+|[A-Za-z]+| +|.")


def pattern_like_date(value: str) -> str:
    """Return a regex for any date or time that is written the way `value` is."""

    def generalized(part: str) -> str:
        if names := [name for each in _NAME_LISTS if part in each for name in each]:
            return one_of(names)
        for pattern in (r"\d{4}", r"\d+", " +", "(?:st|nd|rd|th)", "[AP]M", "[ap]m", "[A-Z]{2,4}"):
            if re.fullmatch(pattern, part):
                return pattern
        return part if part in "-:/," else re.escape(part)

    return "".join(map(generalized, _DATE_PART.findall(value)))


def classify_values(values: Sequence[str]) -> tuple[Shape, str]:
    """Return what kind of thing `values` are, such as durations or ids, and a narrow regex for
    them.
    """

    def are(pattern: str) -> bool:
        return all(re.fullmatch(pattern, value) for value in values)

    if are(DURATION):
        units = [unit for value in values for unit in re.findall(DURATION, value)]
        return Shape.DURATION, rf"\d+(?:\.\d+)? ?{one_of(units)}\b"
    if are(NUMBER):
        return Shape.NUMBER, r"\d+" if are(r"\d+") else NUMBER
    if spinner := next(filter(are, SPINNERS), None):
        return Shape.SPINNER, spinner
    if are("0x[0-9a-f]+"):
        return Shape.ID, "0x[0-9a-f]+"
    if are_ids(values):
        return Shape.ID, f"[{_alphabet(''.join(values))}]{{{len(values[0])}}}"
    return Shape.WORDS, one_of(values)


def look_random(values: Sequence[str]) -> bool:
    """Tell whether values look like a random generator's output: ids, or fractions like 0.73914."""
    if all(re.fullmatch(r"0\.\d{4,}", value) for value in values):
        return True
    return are_ids(values) and not any(re.search(r"\d[.,]\d", value) for value in values)


def are_ids(values: Sequence[str]) -> bool:
    """Tell whether values look like ids, which all have one length and no spaces.

    Without a digit among them, it takes four different ones to tell them from words.
    """
    text, length = "".join(values), len(values[0])
    if any(len(value) != length for value in values) or not re.fullmatch(r"[!-~]+", text):
        return False
    if any(map(str.isdigit, text)):
        return length >= SHORTEST_ID
    return length >= SHORTEST_ID_OF_LETTERS and len(set(values)) == len(values) > 3


def one_of(texts: Sequence[str]) -> str:
    """Return a regex that matches any of `texts`, with each number in them free to be any
    number.
    """
    longest_first = sorted(texts, key=lambda text: (-len(text), text))
    options = list(dict.fromkeys(map(literal, longest_first)))
    return f"(?:{'|'.join(options)})" if options[1:] else options[0]


def literal(text: str) -> str:
    """Return a regex that matches `text`, with each number in it free to be any number."""
    return re.sub(r"\d+", r"\\d+", re.escape(text).replace("\\ ", " "))


def _alphabet(text: str) -> str:
    """Return a regex character class, without brackets, for ids like `text`: `0-9a-f` for hex."""
    for letters in ("a-f", "A-F"):
        if re.fullmatch(f"[0-9{letters}]+", text):
            return f"0-9{letters}"
    letters = "".join(span for span in ("a-z", "A-Z") if re.search(f"[{span}]", text))
    return "0-9" + letters + re.escape("".join(sorted(set(re.findall(r"[\W_]", text)))))
