"""The one classifier of values that differ from run to run, and the narrowest pattern for each."""

import re
from collections.abc import Sequence
from enum import StrEnum


class Shape(StrEnum):
    """A kind of value, in the words of a report."""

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
NAMES = [[name[:end] for name in each.split()] for each in (MONTHS, WEEKDAYS) for end in (3, None)]

_MONTH = rf"(?:{'|'.join(NAMES[1] + NAMES[0])})\b"
_WEEKDAY = rf"(?:{'|'.join(NAMES[3] + NAMES[2])})\b"
TIME = (
    r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b)?(?:Z|[+-]\d\d:?\d\d| [A-Z]{1,3}T\b| UTC)?"
)
_ON, _AND_TIME, _YEAR = rf"(?:{_WEEKDAY},? +)?", rf"(?:(?:,? +|T){TIME})?", r"(?:,? \d{4}\b)?"
DATES = (
    rf"{_ON}\b\d{{4}}[-/.]\d\d[-/.]\d\d{_AND_TIME}",
    rf"{_ON}\b\d\d?[-/.](?:\d\d?|{_MONTH})[-/.]\d\d(?:\d\d)?\b{_AND_TIME}",
    rf"{_ON}\b{_MONTH} +\d\d?(?:st|nd|rd|th)?\b{_YEAR}{_AND_TIME}{_YEAR}",
    rf"{_ON}\b\d\d? {_MONTH}{_YEAR}{_AND_TIME}",
)
UUID = r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
SHAPES = (*((Shape.DATE, each) for each in DATES), (Shape.TIME, rf"\b{TIME}"), (Shape.UUID, UUID))

_SPAN = (
    r"(?:(?:\d+(?:\.\d+)? ?|an? )(?:[smhdwy]|(?:sec|min|hr|hour|day|week|mo|year|yr)[a-z]*)\b ?)+"
)
# All that tells the time, even without a date's shape.
OF_THE_CLOCK = re.compile(
    "|".join([*DATES, TIME, _MONTH, _WEEKDAY])
    + rf"|\b(?:{_SPAN}ago|in {_SPAN}|(?:just )?now|[Tt]oday|[Yy]esterday|[Tt]omorrow)\b"
    + r"|\b[12]\d{9}(?:\d{3}|\.\d+)?\b"  # since 1970
)

NUMBER = r"\d+(?:[.,]\d+)*"
DURATION = r"\d+(?:\.\d+)? ?([nµm]?s|min|h)\b"
SPINNERS = (r"[⠀-⣿]", r"[|/\\-]", r"[◐-◓]", r"[◰-◷]", r"[▁-▟]", r"[←-↙]")
SHORTEST_ID, SHORTEST_ID_OF_LETTERS = 4, 6
_PART_OF_A_MOMENT = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|\d+|[A-Za-z]+| +|.")


def like_moment(value: str) -> str:
    """Return a regex for any date or time that is written as this one is."""

    def generalized(part: str) -> str:
        if names := [name for names in NAMES if part in names for name in names]:
            return one_of(names)
        for pattern in (r"\d{4}", r"\d+", " +", "(?:st|nd|rd|th)", "[AP]M", "[ap]m", "[A-Z]{2,4}"):
            if re.fullmatch(pattern, part):
                return pattern
        return part if part in "-:/," else re.escape(part)

    return "".join(map(generalized, _PART_OF_A_MOMENT.findall(value)))


def narrowest(values: Sequence[str]) -> tuple[Shape, str]:
    """Return what they are, and a pattern for no more than their like."""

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
    """Tell whether a seed would fix them: they are ids or long fractions, and not amounts."""
    if all(re.fullmatch(r"0\.\d{4,}", value) for value in values):
        return True
    return are_ids(values) and not any(re.search(r"\d[.,]\d", value) for value in values)


def are_ids(values: Sequence[str]) -> bool:
    """They have one length. Without a digit it takes a few, all unlike, to tell them from words."""
    text, length = "".join(values), len(values[0])
    if any(len(value) != length for value in values) or not re.fullmatch(r"[!-~]+", text):
        return False
    if any(map(str.isdigit, text)):
        return length >= SHORTEST_ID
    return length >= SHORTEST_ID_OF_LETTERS and len(set(values)) == len(values) > 3


def one_of(texts: Sequence[str]) -> str:
    longest_first = sorted(texts, key=lambda text: (-len(text), text))
    options = list(dict.fromkeys(map(literal, longest_first)))
    return f"(?:{'|'.join(options)})" if options[1:] else options[0]


def literal(text: str) -> str:
    """Return a regex for `text`, in which any number may stand for another."""
    return re.sub(r"\d+", r"\\d+", re.escape(text).replace("\\ ", " "))


def _alphabet(text: str) -> str:
    for letters in ("a-f", "A-F"):
        if re.fullmatch(f"[0-9{letters}]+", text):
            return f"0-9{letters}"
    letters = "".join(span for span in ("a-z", "A-Z") if re.search(f"[{span}]", text))
    return "0-9" + letters + re.escape("".join(sorted(set(re.findall(r"[\W_]", text)))))
