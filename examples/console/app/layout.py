from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from textmcp.app import Link, back, navigate

title = "Console"

SECTIONS = {
    "Overview": "/",
    "Deployments": "/deployments",
    "Logs": "/logs",
    "Settings": "/settings",
}
HINTS = "[b]1-4[/] section   [b]tab[/] next   [b]enter[/] open   [b]esc[/] back   [b]q[/] quit"


class Console(Vertical):
    DEFAULT_CSS = """
    Console {
        #bar { height: 3; padding: 1 3; }
        #brand { width: auto; margin-right: 3; text-style: bold; color: $text-accent; }
        #bar Link {
            padding: 0 2;
            color: $text-muted;
            text-style: none;
            &.-active { color: $foreground; background: $primary 35%; text-style: bold; }
            &:focus { text-style: bold reverse; }
        }
        #content { padding: 0 2; }
        #hints { padding: 0 3; color: $text-muted; }
    }
    """
    BINDINGS = (
        *(
            Binding(str(number), f"go('{href}')", name)
            for number, (name, href) in enumerate(SECTIONS.items(), 1)
        ),
        Binding("escape", "back", "Back"),
        Binding("q", "app.quit", "Quit"),
    )

    def action_go(self, href: str) -> None:
        navigate(href)

    def action_back(self) -> None:
        back()


def layout(child):
    links = [Link(name, href, id=f"nav-{name.lower()}") for name, href in SECTIONS.items()]
    return Console(
        Horizontal(Static("▲ console", id="brand"), *links, id="bar"),
        Vertical(child, id="content"),
        Static(HINTS, id="hints"),
    )
