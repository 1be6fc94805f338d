"""The listener that puts what happens to an app into the session's journal and logs."""

from textmcp.journal.model import Kind, Status
from textmcp.journal.playback import start_fields
from textmcp.redaction.secrets import MIN_PASSWORD_LENGTH
from textmcp.session.app import App
from textmcp.session.listener import Keystroke, Listener
from textmcp.session.logs import Logbook
from textmcp.session.prompts import asks_for_password, has_echoed_as_dots
from textmcp.session.recorder import Recorder
from textmcp.terminal.search import Page

COMMIT_BYTES = 2**20  # of events waiting in memory
LAST_LINES = 8
MAX_RUN = 1000  # characters


class Journaling(Listener):
    def __init__(self, app: App, recorder: Recorder, logs: Logbook) -> None:
        self._app, self._recorder, self._logs = app, recorder, logs
        self._line = self._run = ""  # the plain text since the last Enter, and since any other key
        self._is_in_dots = False
        self._at_prompt: bool | None = None  # as it was when this line's typing began
        recorder.add(Kind.START, start_fields(app.terminal))

    def on_input(self, stroke: Keystroke) -> None:
        text = stroke.text
        if text is None:
            self._end_run()
            self._at_prompt = None
        elif self._at_prompt is None:
            self._at_prompt = self.is_at_password_prompt()
        if stroke.is_enter:
            self._recorder.end_line(self._app.terminal.frame())
            self._line = ""
        is_asked = bool(self._at_prompt) or self._app.process.hides_lines
        hidden = text if stroke.is_secret or is_asked else None
        if text is not None and hidden is None:
            self._line, self._run = (self._line + text)[-MAX_RUN:], (self._run + text)[-MAX_RUN:]
        self._recorder.add_input(stroke.data, hidden, at_prompt=is_asked and not stroke.is_secret)

    def on_output(self, data: bytes, seconds: float) -> None:
        self._recorder.add(Kind.OUTPUT, data)
        self._recorder.note_drawing(seconds)
        self._limit_pending()

    def on_reply(self, data: bytes) -> None:
        self._recorder.add(Kind.REPLY, data)

    def on_resize(self, cols: int, rows: int) -> None:
        self._recorder.add(Kind.RESIZE, {"cols": cols, "rows": rows})

    def on_log(self, level: str, source: str, message: str) -> None:
        self._logs.add(level, source, message)
        self._limit_pending()

    def on_exit(self, status: Status) -> None:
        self._recorder.add(Kind.EXIT, status._asdict())
        if not status.crashed:
            self._logs.add("info", "process", str(status))
            return
        frame = self._recorder.secrets.redact_frame(self._app.terminal.frame()).visible()
        lines = Page(frame.grid, frame.cols).text.strip("\n").split("\n")[-LAST_LINES:]
        self._logs.add("error", "process", "\n".join([str(status), *lines]))

    def is_at_password_prompt(self) -> bool:
        return self._is_in_dots or asks_for_password(self._app, self._line)

    def end_step(self) -> None:
        self._notice_dots()
        self._at_prompt = None

    def _notice_dots(self) -> None:
        """A field that has echoed what it was given as dots is for a password, whatever it says."""
        if len(self._run) >= MIN_PASSWORD_LENGTH and has_echoed_as_dots(self._app, self._run):
            secrets = self._recorder.secrets
            secrets.learn(self._run, secrets.new_password_name(), typed=True)
            self._run, self._is_in_dots = "", True

    def _end_run(self) -> None:
        """The next key may take typed text off the screen, so the journal must see it first."""
        if self._run:
            self._notice_dots()
            self._recorder.commit(self._app.terminal.frame())
        self._run, self._is_in_dots = "", False

    def _limit_pending(self) -> None:
        if self._recorder.pending_bytes > COMMIT_BYTES:
            self._recorder.commit(self._app.terminal.frame())
