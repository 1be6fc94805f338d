"""The kinds of value that differ from run to run, and the narrowest pattern for some of them."""

import re
from collections.abc import Sequence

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
SHAPES = (*(("a date", pattern) for pattern in DATES), ("a time", rf"\b{TIME}"), ("a UUID", UUID))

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
    """For any date or time that is written as this one is."""

    def generalized(part: str) -> str:
        if names := [name for names in NAMES if part in names for name in names]:
            return one_of(names)
        for pattern in (r"\d{4}", r"\d+", " +", "(?:st|nd|rd|th)", "[AP]M", "[ap]m", "[A-Z]{2,4}"):
            if re.fullmatch(pattern, part):
                return pattern
        return part if part in "-:/," else re.escape(part)

    return "".join(map(generalized, _PART_OF_A_MOMENT.findall(value)))


def narrowest(values: Sequence[str]) -> tuple[str, str]:
    """What they are, and a pattern for no more than their like. Words stand only for themselves."""

    def are(pattern: str) -> bool:
        return all(re.fullmatch(pattern, value) for value in values)

    if are(DURATION):
        units = [unit for value in values for unit in re.findall(DURATION, value)]
        return "a duration", rf"\d+(?:\.\d+)? ?{one_of(units)}\b"
    if are(NUMBER):
        return "a number", r"\d+" if are(r"\d+") else NUMBER
    if spinner := next(filter(are, SPINNERS), None):
        return "a spinner", spinner
    if are("0x[0-9a-f]+"):
        return "an id", "0x[0-9a-f]+"
    if are_ids(values):
        return "an id", f"[{_alphabet(''.join(values))}]{{{len(values[0])}}}"
    return "words", one_of(values)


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
    """But for its numbers."""
    return re.sub(r"\d+", r"\\d+", re.escape(text).replace("\\ ", " "))


def _alphabet(text: str) -> str:
    for letters in ("a-f", "A-F"):
        if re.fullmatch(f"[0-9{letters}]+", text):
            return f"0-9{letters}"
    letters = "".join(span for span in ("a-z", "A-Z") if re.search(f"[{span}]", text))
    return "0-9" + letters + re.escape("".join(sorted(set(re.findall(r"[\W_]", text)))))
