from tests.support import eventually
from textmcp import Journal
from textmcp.export.formats import export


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
