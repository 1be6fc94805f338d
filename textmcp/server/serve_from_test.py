"""For `serve --from`, this hub runs a test's steps before it hands the app to the agent."""

import sys
import threading
from dataclasses import dataclass, field

from textmcp.core.errors import TextmcpError
from textmcp.core.formatting import printable
from textmcp.session.hub import MAIN, Hub
from textmcp.testing.model import Test
from textmcp.testing.reproduction import describe_reproduction, prepare_reproduction
from textmcp.testing.runner import TestRun


@dataclass
class ReproducingHub(Hub):
    """This hub's main session begins with the steps of `test`."""

    test: Test = field(kw_only=True)

    def _start_main(self) -> None:
        run = prepare_reproduction(self.test, self._new_journal(self.launch), verbose=self.verbose)
        self.sessions[MAIN] = run.session
        run.session.start()
        self.warm_up = threading.Thread(target=_take_steps, args=[run], daemon=True)
        self.warm_up.start()


def _take_steps(run: TestRun) -> None:
    """Run the test's steps, and tell the agent and the person how that went."""
    try:
        account = describe_reproduction(run, run.take_steps())
    except TextmcpError as error:
        account = f"its steps were not all run: {error}"
    run.session.replies.add_note(f"from: {printable(account)}")
    print(f"textmcp: {printable(account)}", file=sys.stderr, flush=True)
