"""This module checks tables of settings with pydantic, and explains their mistakes."""

import difflib
import re
import shlex
from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.odd_characters import name_odd_character

Words = Annotated[list[str], BeforeValidator(lambda v: shlex.split(v) if isinstance(v, str) else v)]
Command = Annotated[Words, Field(min_length=1)]


class Table(BaseModel):
    """A `Table` is a pydantic model for settings that a person wrote, such as a section of the
    config.
    """

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        """Match keys without regard to letter case and hyphens, and refuse any that is unknown."""
        if not isinstance(values, dict):
            return values
        table = {}
        for key, value in values.items():
            name = plain_key(key)
            if name not in cls.model_fields and name in ("services", "profiles"):
                raise ValueError(f"{name} can be set only in the project's config")
            if name not in cls.model_fields:
                raise ValueError(unknown_name("key", key, cls.model_fields))
            if name in table:
                raise ValueError(f"{name} is set twice")
            table[name] = value
        return table


T = TypeVar("T", bound=Table)


def parse_table(table: type[T], values: object, source: str) -> T:
    """Validate `values` against the model class `table`, and return the model.

    If they are invalid, raise a `TextmcpError` whose message begins with `source`, their origin.
    """
    try:
        return table.model_validate(values)
    except ValidationError as error:
        raise TextmcpError(Code.BAD_CONFIG, f"{source}: {explain(error)}") from None


def plain_key(key: str) -> str:
    return key.lower().replace("-", "_")


def checked_by(parse: Callable[[str], object]) -> AfterValidator:
    """Return a pydantic validator that rejects a string if `parse` raises an error for it."""

    def check(value: str) -> str:
        try:
            parse(value)
        except TextmcpError as error:
            raise ValueError(error.message) from None
        return value

    return AfterValidator(check)


def unknown_name(noun: str, name: str, known: Iterable[str]) -> str:
    names = {option.lower(): option for option in known}
    if close := difflib.get_close_matches(name.lower(), names, 1):
        return f"unknown {noun} {name[:80]!r}. Did you mean {names[close[0]]!r}?"
    return f"unknown {noun} {name[:80]!r}. The {noun}s are: {', '.join(names.values()) or 'none'}"


# Where a value may have several types, pydantic puts the one that it tried in the error's place.
_IS_A_TYPE = re.compile(r"\[key\]|(constrained-)?(str|int|float|bool)|(list|dict)\[.*").fullmatch
# These are pydantic's names for a mistake in a value that must be plain ASCII.
_PLAIN_VALUES = ("literal_error", "int_parsing", "bool_parsing", "string_pattern_mismatch")


def explain(error: ValidationError) -> str:
    """Put pydantic's error into a sentence, without the values, which may be secret."""
    problems = []
    for problem in error.errors()[:5]:
        where = ".".join(str(part) for part in problem["loc"] if not _IS_A_TYPE(str(part)))
        what = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if problem["type"] in _PLAIN_VALUES and (odd := name_odd_character(str(problem["input"]))):
            what += f", but has the character {odd}"
        problems.append(f"{where}: {what}" if where else what)
    text = "; ".join(problems)
    return text if text.endswith((".", "?")) else f"{text}."
