"""Runs sessions in forked processes of their own, so that a test can kill them."""

import shutil
from contextlib import suppress

from textmcp import TextmcpError
from textmcp.api import Session
from tools.bench.forking import FORKS


class Writer:
    def __init__(self, root, journal):
        self._pipe, other_end = FORKS.Pipe()
        self._process = FORKS.Process(target=_serve, args=(root, journal, other_end), daemon=True)
        with other_end:
            self._process.start()
        self.answer()

    def ask(self, method, *arguments, **options):
        self._pipe.send((method, arguments, options))

    def answer(self):
        """Return the text of the reply or the error, and set `path` to where the journal is."""
        text, self.path = self._pipe.recv()
        return text

    def call(self, method, *arguments, **options):
        self.ask(method, *arguments, **options)
        return self.answer()

    def kill(self):
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _serve(root, journal, pipe):
    session, reply = Session.launch(["cat"], root=root, journal=journal), None
    session.copy = lambda target: shutil.copy(session.journal, target)
    with suppress(EOFError):
        while True:
            pipe.send((str(reply), session.journal))
            method, arguments, options = pipe.recv()
            try:
                reply = getattr(session, method)(*arguments, **options)
            except TextmcpError as error:
                reply = error
