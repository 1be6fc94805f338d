import pytest

from tests.export.browsers import DESKTOP, launched
from tests.export.pages import BROWSERS
from textmcp.export.html import write_viewer
from textmcp.journal.reader import Journal
from textmcp.reports.comparison_page import write_comparison


@pytest.fixture(scope="session", params=BROWSERS)
def tab(request, tmp_path_factory):
    """Provide one tab for all tests, since a browser is slow to start."""
    with launched(request.param, tmp_path_factory.mktemp(request.param)) as tab:
        yield tab


@pytest.fixture
def view(tab, tmp_path):
    """Provide a way to open the page of a journal or of outcomes, and check it has no faults."""

    def view(subject, fragment="", size=DESKTOP, **options):
        target = tmp_path / "report.html"
        if isinstance(subject, list):
            write_comparison(subject, target)
        else:
            with Journal(subject) as journal:
                write_viewer(journal, target, **options)
        tab.open(target.as_uri() + fragment, size)
        return tab

    tab.faults.clear()
    yield view
    assert not tab.faults
