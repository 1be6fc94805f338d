"""Running an action as a step of a session, and putting its reply into words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import ValidationError

from textmcp.actions import fetch, input, records, routes, screen, tree, waiting
from textmcp.actions.base import Action, Arguments, Response, View
from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Json, Step
from textmcp.project.config import explain, unknown_name
from textmcp.render.changes import changes
from textmcp.render.text import header, style_runs
from textmcp.session.call import Call
from textmcp.session.live import LiveSession
from textmcp.terminal.frame import Frame

ACTIONS: Mapping[str, type[Action]] = {
    action.tool: action
    for action in (
        screen.ReadFrame,
        input.Press,
        input.Type,
        input.Paste,
        input.Scroll,
        input.Resize,
        screen.Find,
        waiting.WaitFor,
        records.Logs,
        routes.Reload,
        routes.ListRoutes,
        routes.Navigate,
        tree.InspectTree,
        fetch.Fetch,
        input.Click,
        screen.Screenshot,
        records.Mark,
        records.Save,
    )
}

# After these, the screen tells the agent what to do next.
SHOWN_WITH_FRAME = (Code.EXITED, Code.TIMEOUT, Code.NOT_FOUND, Code.UNKNOWN_ROUTE)
REFUSALS = (Code.BAD_ARGUMENT, Code.UNKNOWN_TOOL)
MAX_REFUSED_CHARS = 100_000  # of arguments that are still journaled

A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Reply:
    text: str
    call: Call = field(repr=False)
    image: bytes | None = field(default=None, repr=False)


def run(
    session: LiveSession,
    tool: str,
    arguments: Json,
    *,
    actions: Mapping[str, type[Action]] = ACTIONS,
    view: View = "full",
    cancelled: Callable[[], bool] | None = None,
) -> Reply:
    """Make one call. It is journaled before this returns, whether or not it failed."""
    with session.turn(cancelled):
        with session.step(tool, arguments) as call:
            response = perform(session, call, actions)
        return _reply(session, response, view)


def perform(
    session: LiveSession, call: Call, actions: Mapping[str, type[Action]] = ACTIONS
) -> Response:
    """Do what `call` asks, inside its step."""
    response = Response(call)
    with call.catching():
        try:
            if call.tool not in actions:
                raise TextmcpError(Code.UNKNOWN_TOOL, unknown_name("tool", call.tool, actions))
            parse(actions[call.tool], call.tool, call.arguments).run(session, response)
        except TextmcpError as error:
            _guard_unsent_password(session, call)
            if error.code in REFUSALS and (size := len(str(call.arguments))) > MAX_REFUSED_CHARS:
                call.arguments = {"omitted": f"{size} characters"}
            if error.code in SHOWN_WITH_FRAME and call.tool not in ("fetch", "inspect_tree"):
                moved = error.code == Code.UNKNOWN_ROUTE  # to a not-found page, perhaps
                call.status = call.status or session.app.settle(1.5 if moved else 0)
                response.shows_frame = True
            raise
    return response


def parse(model: type[A], tool: str, arguments: Json) -> A:
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        raise TextmcpError(Code.BAD_ARGUMENT, f"{tool}: {explain(error)}") from None


def _guard_unsent_password(session: LiveSession, call: Call) -> None:
    """A failed call is journaled too, with a text that no prompt may have seen."""
    text = call.arguments.get("text")
    typed = call.tool in ("type", "paste") and isinstance(text, str) and session.state == "running"
    if typed and session.keyboard.is_at_password_prompt():
        session.recorder.secrets.learn(str(text).rstrip("\r\n")[:1000], "PASSWORD")


def _reply(session: LiveSession, response: Response, view: View) -> Reply:
    call = response.call
    if response.shows_frame and call.step.frame:
        body = _frame_text(session, response, call.step, response.view or view)
    elif call.error:
        body = "Fix that, then call reload." * (session.state == "could not start")
    else:
        body = response.text or call.result or ""
    text = "\n\n".join(filter(None, [call.error_text, body]))
    return Reply(text, call, response.image)


def _frame_text(session: LiveSession, response: Response, step: Step, view: View) -> str:
    assert step.frame is not None
    recorder, region, frame = session.recorder, response.region, step.frame.visible()
    notes: list[object] = [
        step.result,
        region and f"region: {region}",
        response.scrollback and f"scrollback: the first {len(response.scrollback)} lines",
        recorder.problem and f"journal: no longer journaled. {recorder.problem}",
        recorder.is_full and "journal: full; it keeps calls and frames, but no more output",
    ]
    session.logs.new_errors.clear()
    above = [row.visible(frame.cols).text for row in response.scrollback]
    part = region.crop(frame) if region else frame
    body = "\n".join([*above, part.text]).rstrip("\n")
    if not region:
        if view == "changes" and session.last_shown and not above and not step.error:
            body = _changes(session.last_shown, frame, notes) or body
        session.last_shown = frame
    styles = style_runs(part, *region[:2] if region else ()) if response.styles else None
    head = header(step, [str(note) for note in notes if note])
    return f"{head}\n\n{body}" + (f"\n\n{styles}" if styles else "")


def _changes(before: Frame, after: Frame, notes: list[object]) -> str | None:
    """Says so in the header, since the body could pass for a screen."""
    if (body := changes(before, after)) is not None:
        notes.append("view: changes")
    return body
