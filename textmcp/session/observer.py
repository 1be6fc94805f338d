"""What a header tells beside the screen: the place, the selection, and what scrolled off."""

from textmcp.analysis.selection.trail import Trail
from textmcp.core.frame import Frame, Region
from textmcp.core.json_objects import Json
from textmcp.core.step import Place
from textmcp.project.routes import Routes
from textmcp.session.running_app import App


class Observer:
    def __init__(self, app: App, routes: Routes) -> None:
        self._app, self._routes = app, routes
        self._trail = Trail()  # of the selection, up to the last step with a frame
        self._last_trail: tuple[object, Trail] | None = None
        self._scrolled = 0  # rows, up to that step

    def step_fields(self) -> Json:
        """The fields of a step that describe the app, as it is now."""
        terminal = self._app.terminal
        frame = terminal.frame()
        return {
            "frame": frame,
            "place": self.place(frame),
            "modal": _text(self._app.bridge_state.get("modal")) or "",
            "highlights": self._trail_to(frame).spans,
            "scrolled": terminal.scrolled - self._scrolled,
        }

    def end_step(self) -> None:
        """A step ends here, so what moves from now on belongs to the next."""
        terminal = self._app.terminal
        self._trail, self._scrolled = self._trail_to(terminal.frame()), terminal.scrolled

    def place(self, frame: Frame) -> Place:
        state = self._app.bridge_state
        href, pattern, title = (_text(state.get(key)) for key in ("href", "pattern", "title"))
        configured = self._routes.locate(frame)
        if configured.href and (configured.pattern != "/" or not href):
            href, pattern = configured[:2]
        self._routes.last_seen = href or self._routes.last_seen
        return Place(href, pattern, title, describe_node(state.get("focus")))

    def _trail_to(self, frame: Frame) -> Trail:
        """Remembered, since a step's last look and its end see the same frame."""
        question = (self._trail, frame, _region(self._app.bridge_state.get("selection")))
        if self._last_trail is None or self._last_trail[0] != question:
            self._last_trail = question, self._trail.follow(frame.visible(), question[2])
        return self._last_trail[1]


def describe_node(node: object) -> str | None:
    """A widget in a few words: `log VerticalScroll [4,12 92×18]`."""
    if not isinstance(node, dict):
        return None
    region = _region(node.get("bounds"))
    return " ".join(str(part) for part in (node.get("id"), node.get("type"), region) if part)


def _region(bounds: object) -> Region | None:
    match bounds:
        case [int(x), int(y), int(width), int(height)]:
            return Region(x, y, width, height)
    return None


def _text(value: object) -> str | None:
    return None if value is None else str(value)
