from textual.containers import Horizontal, Vertical
from textual.widgets import Digits, Sparkline, Static

from textmcp.app import Link

from .data import DEPLOYMENTS, REQUESTS_PER_HOUR
from .widgets import Panel, status_text

title = "Overview"


class Overview(Vertical):
    DEFAULT_CSS = """
    Overview {
        Horizontal { height: auto; }
        Digits { text-align: center; color: $text-primary; }
        #failed { color: $text-error; }
        Sparkline { height: 5; }
        Sparkline > .sparkline--max-color { color: $primary; }
        Sparkline > .sparkline--min-color { color: $primary 40%; }
        Link { margin-right: 3; }
        .status { width: 14; }
        .message { width: 1fr; }
        .age { width: 5; text-align: right; color: $text-muted; }
    }
    """


def page(params, query):
    builds = [each.seconds for each in DEPLOYMENTS if each.status == "ready"]
    failed = sum(each.status == "failed" for each in DEPLOYMENTS)
    return Overview(
        Horizontal(
            Panel("Deployments", Digits(str(len(DEPLOYMENTS)))),
            Panel("Failed", Digits(str(failed), id="failed")),
            Panel("Mean build, s", Digits(f"{sum(builds) / len(builds):.0f}")),
            Panel("Uptime, %", Digits("99.98")),
        ),
        Panel("Requests an hour", Sparkline(REQUESTS_PER_HOUR)),
        Panel("Latest deployments", *map(row, DEPLOYMENTS[:8]), classes="tall"),
    )


def row(deployment):
    return Horizontal(
        Link(deployment.id, f"/deployments/{deployment.id}", id=deployment.id),
        Static(status_text(deployment.status), classes="status"),
        Static(deployment.message, markup=False, classes="message"),
        Static(deployment.age, classes="age"),
    )
