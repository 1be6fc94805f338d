"""The `replay` tool, which joins the other actions here because it is built from them."""

from concurrent.futures import ThreadPoolExecutor

from textmcp.actions.base import Action, Phrase, Response
from textmcp.actions.registry import ACTIONS
from textmcp.errors import Code, TextmcpError
from textmcp.project.recordings import FOLDER, kept_journal
from textmcp.session.live import LiveSession

MAX_DETAILED = 3


class Replay(Action):
    """Rerun the kept recordings, or the one named, on a fresh copy of this app. Returns what
    differs."""

    tool = "replay"
    effect = "acts"
    is_replayed = False

    name: Phrase | None = None

    @property
    def patience(self) -> float:
        return float("inf")

    def run(self, session: LiveSession, response: Response) -> None:
        app = session.app
        with ThreadPoolExecutor(1) as pool:
            report = pool.submit(self._report, session)
            app.wait(report.done, self.patience)  # this session's own output must keep flowing
        response.call.result = report.result()

    def _report(self, session: LiveSession) -> str:
        from textmcp.replay.live import replay
        from textmcp.replay.outcome import Outcome
        from textmcp.replay.recording import Recording
        from textmcp.replay.report import details, summary

        root = session.launch.root
        kept = sorted((root / FOLDER).glob("*.db"))
        paths = [kept_journal(root, self.name)] if self.name else kept
        if not paths or paths[0] not in kept:
            names = ", ".join(path.stem for path in kept) or "none yet; call save"
            raise TextmcpError(Code.NOT_FOUND, f"No such recording. The kept ones are: {names}.")
        own = session.recorder.path and session.recorder.path.resolve()
        lines, failures = [], 0
        for path in (path for path in paths if path != own):
            try:
                recording = Recording.load(path, own=session.launch)
                outcome = replay(recording, cancelled=session.deadline.is_cancelled)
            except TextmcpError as error:
                outcome = Outcome(path.stem, error=str(error))
            failures += not outcome.same
            lines.append(f"{path.stem}: {summary(outcome)}")
            if not outcome.same and failures <= MAX_DETAILED:
                lines += details(outcome)
        return "\n".join(lines).rstrip() or "The only recording is this session's own journal."


SESSION_ACTIONS: dict[str, type[Action]] = {**ACTIONS, Replay.tool: Replay}
