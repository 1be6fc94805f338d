from tests.support import eventually
from textmcp import Journal
from textmcp.export.formats import export
from textmcp.reports.terminal_report import details, summary
from textmcp.testing.loading import load_test
from textmcp.testing.suite import check


def exported(journal):
    """The journal as a `.steps` file beside it."""
    with Journal(journal) as source:
        export(source, target := journal.with_suffix(".steps"))
    return target


def until_drawn(data):
    """A pause for `record`, in which no call is made."""

    def is_drawn(session):
        with Journal(session.journal) as journal:
            return any(data in event.data for event in journal.events())

    return lambda session: eventually(lambda: is_drawn(session))


def pause(seconds):
    """A time in which a person or an agent does nothing, and the app draws nothing."""
    return lambda session: session.wait_for(quiet_ms=int(seconds * 1000))


def run(path):
    return check(load_test(path))


def told(outcome):
    return "\n".join([summary(outcome), *details(outcome)])


def assert_passes(path):
    outcome = run(path)
    assert outcome.same, told(outcome)


def assert_fails(path, words):
    outcome = run(path)
    assert outcome.differing and words in told(outcome), told(outcome)
    return outcome
