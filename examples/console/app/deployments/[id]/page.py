from rich.text import Text
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Static

from textmcp.app import NotFound

from ...data import build_log, find
from ...widgets import Panel, Spinner, status_text


def title(params):
    return f"Deployment {params['id']}"


def page(params, query):
    deployment = find(params["id"])
    if deployment is None:
        raise NotFound
    facts = {
        "Status": status_text(deployment.status),
        "Branch": deployment.branch,
        "Commit": f"{deployment.commit}  {deployment.message}",
        "Address": f"https://{deployment.id.replace('_', '-')}.storefront.example",
    }
    lines = (log_line(number, line) for number, line in enumerate(build_log(deployment), 1))
    log = VerticalScroll(
        Static(Text("\n").join(lines)),
        *([Spinner("Building")] if deployment.status == "building" else []),
        id="log",
    )
    summary = [Static(Text.assemble((f"{name:9}", "dim"), fact)) for name, fact in facts.items()]
    return Vertical(Panel(title(params), *summary), Panel("Build log", log, classes="tall"))


def log_line(number, line):
    style = "#e5566d" if line.startswith("error") else ""
    return Text.assemble((f"{number:3}  ", "dim"), (line, style))
