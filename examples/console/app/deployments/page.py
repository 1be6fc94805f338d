from rich.text import Text
from textual.widgets import DataTable

from textmcp.app import fetch, navigate

from ..widgets import Panel, status_text

title = "Deployments"


class Deployments(DataTable):
    DEFAULT_CSS = """
    Deployments {
        background: transparent;
        &:focus { background-tint: transparent; }
    }
    """

    def __init__(self, deployments: list[dict]) -> None:
        super().__init__(id="deployments", cursor_type="row")
        self._deployments = deployments

    def on_mount(self) -> None:
        self.add_columns("Deployment", "Status", "Branch", "Commit", "Message", "Build", "Age")
        for each in self._deployments:
            self.add_row(
                each["id"],
                status_text(each["status"]),
                *(Text(each[field]) for field in ("branch", "commit", "message")),
                f"{each['seconds']}s" if each["seconds"] else "",
                each["age"],
                key=each["id"],
            )

    def on_data_table_row_selected(self, event: DataTable.RowSelected) -> None:
        navigate(f"/deployments/{event.row_key.value}")


async def page(params, query):
    deployments = (await fetch("/api/deployments", params=query)).json()
    return Panel(f"Deployments ({len(deployments)})", Deployments(deployments), classes="tall")
