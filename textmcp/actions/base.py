"""What an action is: its arguments, its description and its behaviour, in one class."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Json
from textmcp.project.config import unknown_name
from textmcp.session.call import Call
from textmcp.session.live import LiveSession
from textmcp.terminal.frame import Frame, Region, Row

SETTLE_MS = 1500
MAX_WAIT_MS = 600_000

Effect = Literal["reads", "notes", "acts"]  # "notes" changes only textmcp's own records
View = Literal["full", "changes"]
Milliseconds = Annotated[int, Field(ge=0, le=MAX_WAIT_MS)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
Phrase = Annotated[str, Field(min_length=1, max_length=10_000)]


@dataclass
class Response:
    """What an action has to say. `runner` alone turns it into text."""

    call: Call
    text: str | None = None  # where the reply says more than the journal's result
    image: bytes | None = None
    shows_frame: bool = False
    view: View | None = None
    styles: bool = False
    region: Region | None = None
    scrollback: tuple[Row, ...] = ()


class Arguments(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, frozen=True, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_names(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if unknown := [name for name in values if name not in known]:
            raise ValueError(unknown_name("argument", unknown[0], known))
        # Some clients send null for each argument that the model left out.
        return {name: value for name, value in values.items() if value is not None}

    @classmethod
    def input_schema(cls) -> Json:
        schema = cls.model_json_schema()
        return _plain(schema, schema.get("$defs", {}))


class Action(Arguments):
    """A tool. Its docstring is the description that the agent reads."""

    tool: ClassVar[str]
    effect: ClassVar[Effect] = "reads"
    is_replayed: ClassVar[bool] = True

    def run(self, session: LiveSession, response: Response) -> None:
        raise NotImplementedError

    def settled_frame(self, session: LiveSession, response: Response) -> Frame:
        """The screen as a person sees it, once the app is idle."""
        response.call.status = session.app.settle(self.patience)
        return session.app.terminal.frame().visible()

    @property
    def patience(self) -> float:
        return SETTLE_MS / 1000


class Framing(Action):
    """An action that waits for idle and returns the frame."""

    effect: ClassVar[Effect] = "acts"

    settle_ms: Milliseconds = SETTLE_MS
    view: View | None = None

    def act(self, session: LiveSession, response: Response) -> None:
        """What to do before that."""

    def run(self, session: LiveSession, response: Response) -> None:
        self.act(session, response)
        response.call.status = response.call.status or session.app.settle(self.patience)
        response.shows_frame, response.view = True, self.view

    @property
    def patience(self) -> float:
        return self.settle_ms / 1000


class Area(Arguments):
    x: Count
    y: Count
    width: Annotated[int, Field(ge=1)]
    height: Annotated[int, Field(ge=1)]

    def region(self, session: LiveSession) -> Region:
        check_cell(session, self.x, self.y)
        cols, rows = session.size
        return Region(
            self.x, self.y, min(self.width, cols - self.x), min(self.height, rows - self.y)
        )


def check_cell(session: LiveSession, x: int, y: int) -> None:
    cols, rows = session.size
    if x >= cols or y >= rows:
        message = f"{x},{y} is off the screen: x goes up to {cols - 1}, and y to {rows - 1}."
        raise TextmcpError(Code.BAD_ARGUMENT, message)


def _plain(schema: Json, definitions: Json) -> Json:
    """One type for each value and no references, which every client accepts, in few bytes."""
    inner = schema.get("anyOf", [{}])[0]
    reference = (inner | schema).get("$ref", "").rpartition("/")[2]
    full = definitions.get(reference, {}) | inner | schema
    plain = {key: full[key] for key in ("type", "enum", "required") if key in full}
    if "properties" in full:
        properties = full["properties"].items()
        plain["properties"] = {name: _plain(value, definitions) for name, value in properties}
        return plain
    if "items" in full:
        plain["items"] = _plain(full["items"], definitions)
    return plain | ({"description": full["description"]} if "description" in full else {})
